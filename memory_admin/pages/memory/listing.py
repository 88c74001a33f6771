"""The memory page: the switch, every memory, and the person's collective memory."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from collective.reading import collective_memory
from companions.accounts.guards import PersonRequest, signed_in
from companions.accounts.models import Person
from companions.accounts.validation import check_choice
from companions.conversations.cast import companions_of, distinct_names, last_talked_to, open_companions
from companions.errors import Invalid
from companions.language.echo import without_context
from companions.language.sentences import shorten
from companions.memories.models import Memory, Observation
from companions.paging import paginate
from memory_admin.actions.memories import add_memory
from memory_admin.actions.people import change_settings
from memory_admin.actions.reading import narrow_memories, readable_memories, with_status
from memory_admin.pages.memory.forms import FilterForm, NewMemoryForm
from memory_admin.pages.posting import allow_get_or_post, posted, refusal_status
from memory_admin.work.progress import own_progress

PAGE = 30
COMING_UP = 8
ENDING_LINE = 240


@dataclass(frozen=True)
class Witness:
    name: str
    times: int
    last_at: datetime


@allow_get_or_post
@signed_in
def memory(request: PersonRequest) -> HttpResponse:
    """A POST adds a memory by hand."""
    person = request.user
    form = NewMemoryForm(posted(request))
    if form.is_valid():
        text, category = form.cleaned_data["text"], form.cleaned_data["category"]
        started_at = timezone.now()
        try:
            added = add_memory(person, text, category=category, expires_at=form.expires_at(person.zone))
        except Invalid as error:
            form.add_error("until" if error.field == "expires_at" else "text", error.message)
        else:
            messages.success(request, _what_adding_did(added, started_at))
            return redirect("memory")
    names = distinct_names(person)
    context = {
        **_listing(request, names),
        **_collective(person, names),
        "form": form,
        "coming_up": _coming_up(person),
        "requests": person.chat_requests.filter(withdrawn=False).count(),
        "progress": own_progress(person),
        "last_companion": last_talked_to(person, open_companions(person)),
    }
    return render(request, "pages/memory/list.html", context, status=refusal_status(request) if form.errors else 200)


def _what_adding_did(added: Memory, started_at: datetime) -> str:
    replaced = Memory.objects.filter(person=added.person_id, replaced_by=added, contradicted_at__gte=started_at)
    if texts := [_("“%(text)s”") % {"text": text.rstrip(". ")} for text in replaced.values_list("text", flat=True)]:
        return _("Memory added. It replaces %(memories)s.") % {"memories": ", ".join(texts)}
    return _("That was remembered already.") if added.observations.count() > 1 else _("Memory added.")


def _coming_up(person: Person) -> list[Memory]:
    now = timezone.now()
    ahead = readable_memories(person).filter(Memory.told_at(now), ends_at__gt=now, expires_at__isnull=False)
    return list(ahead.prefetch_related(None).order_by("starts_at", "pk")[:COMING_UP])


def _listing(request: PersonRequest, names: dict[int, str]) -> dict[str, Any]:
    person = request.user
    hearers = companions_of(person).order_by("kind", "name")
    filters = FilterForm(request.GET, hearers=hearers, names=names, imports=person.imports.all())
    found = _filtered(person, filters.cleaned_data) if filters.is_valid() else Memory.objects.none()
    if imported := filters.is_valid() and filters.cleaned_data["import"]:
        found = found.filter(Exists(Observation.objects.filter(memory=OuterRef("pk"), imported_at=imported.created_at)))
    with_successor = found.select_related("replaced_by", "ended_by").defer("replaced_by__vector", "replaced_by__frame")
    page = paginate(with_successor, ["-said_at", "-id"], cursor=request.GET.get("cursor"), limit=PAGE)
    return {
        "filters": filters,
        "page": page,
        "rows": [_row(one, names) for one in page.items],
        "matching": found.count(),
        "total": person.memories.count(),
    }


def _filtered(person: Person, asked: dict[str, Any]) -> QuerySet[Memory]:
    found = readable_memories(person)
    if asked["category"]:
        found = found.filter(category=asked["category"])
    if asked["show"] in Memory.Status.values:
        found = with_status(found, asked["show"], timezone.now())
    if asked["show"] == "private":
        found = found.filter(private=True)
    return narrow_memories(found, words=asked["q"], heard_by=asked["heard_by"], notes=asked["show"] == "notes" or None)


def _row(one: Any, names: dict[int, str]) -> dict[str, Any]:
    """For a memory from `readable_memories`, whose sources are in time order."""
    sources: list[Observation] = one.sources
    typed = [source for source in sources if not (source.session or source.imported_at or source.origin)]
    imported = [source for source in sources if source.imported_at or (source.origin and not source.companion)]
    heard = [
        (source.companion, source.said_at)
        for source in sources
        if source.companion and (one.note or source.session or source.origin) and source not in imported
    ]
    times = Counter(companion for companion, _at in heard)
    reason, since = one.end_as_of(timezone.now())
    return {
        "memory": one,
        "witnesses": [Witness(names.get(who.pk, who.name), times[who], at) for who, at in dict(heard).items()],
        "added": typed[-1] if typed and not one.note else None,
        "imported": imported[-1] if imported else None,
        "has_lines": any(source.session for source in sources),
        "reason": reason and Memory.Reason(reason),
        "since": since,
        "ending": _ending_words(one) if reason == Memory.Reason.ENDED else "",
    }


def _ending_words(one: Memory) -> str:
    if one.replaced_by:
        return one.replaced_by.text
    if one.ended_by is None or one.ended_by.withheld:
        return ""  # A withheld line may hold the words of a deleted memory.
    return shorten(without_context(one.ended_by.text), ENDING_LINE)


def _collective(person: Person, names: dict[int, str]) -> dict[str, Any]:
    shared = collective_memory(person)
    return {
        "collective": shared,
        "collective_enabled": settings.COLLECTIVE_MEMORY_ENABLED,
        "facts": [(fact, [names.get(who.pk, who.name) for who in shared.agents(fact)]) for fact in shared.active],
        "promotable": person.organization.promotable_labels,
    }


@require_POST
@signed_in
def switch(request: PersonRequest) -> HttpResponse:
    """The form names the state that it wants, so a second click or a stale page cannot undo it."""
    wanted = check_choice("memory", request.POST.get("memory", ""), ("on", "off"))
    change_settings(request.user, memory_enabled=wanted == "on")
    return redirect("memory")


@require_safe
@signed_in
def settings_home(request: PersonRequest) -> HttpResponse:
    return redirect("memory")
