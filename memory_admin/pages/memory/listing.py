"""The memory page: the switch, every memory, and the person's collective memory."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from collective.reading import collective_memory
from companions.accounts.guards import PersonRequest, signed_in
from companions.accounts.models import Person
from companions.accounts.validation import check_choice
from companions.conversations.cast import companions_of, last_talked_to, open_companions
from companions.conversations.models import Companion
from companions.errors import Invalid
from companions.memories.models import Memory, Observation
from companions.paging import paginate
from memory_admin.actions.memories import add_memory
from memory_admin.actions.people import change_settings
from memory_admin.actions.reading import narrow_memories, readable_memories
from memory_admin.pages.memory.forms import FilterForm, MemoryForm
from memory_admin.pages.posting import allow_get_or_post, posted, refusal_status
from memory_admin.work.progress import own_progress

PAGE = 30


@dataclass(frozen=True)
class Witness:
    companion: Companion
    times: int
    last_at: datetime


@allow_get_or_post
@signed_in
def memory(request: PersonRequest) -> HttpResponse:
    """A POST adds a memory by hand."""
    person = request.user
    form = MemoryForm(posted(request))
    if form.is_valid():
        try:
            added = add_memory(person, form.cleaned_data["text"], category=form.cleaned_data["category"])
        except Invalid as error:
            form.add_error("text", error.message)
        else:
            messages.success(request, _("That was remembered already.") if _was_known(added) else _("Memory added."))
            return redirect("memory")
    context = {
        **_listing(request),
        **_collective(person),
        "form": form,
        "progress": own_progress(person),
        "last_companion": last_talked_to(person, open_companions(person)),
    }
    return render(request, "pages/memory/list.html", context, status=refusal_status(request) if form.errors else 200)


def _was_known(added: Memory) -> bool:
    return added.observations.count() > 1


def _listing(request: PersonRequest) -> dict[str, Any]:
    person = request.user
    hearers = companions_of(person).order_by("kind", "name")
    filters = FilterForm(request.GET, hearers=hearers)
    found = _filtered(person, filters.cleaned_data) if filters.is_valid() else Memory.objects.none()
    with_successor = found.select_related("replaced_by").defer("replaced_by__vector", "replaced_by__frame")
    page = paginate(with_successor, ["-said_at", "-id"], cursor=request.GET.get("cursor"), limit=PAGE)
    return {
        "filters": filters,
        "page": page,
        "rows": [_row(one) for one in page.items],
        "matching": found.count(),
        "total": person.memories.count(),
    }


def _filtered(person: Person, asked: dict[str, Any]) -> QuerySet[Memory]:
    found = readable_memories(person)
    if asked["category"]:
        found = found.filter(category=asked["category"])
    if asked["show"] in Memory.Status.values:
        found = found.filter(status=asked["show"])
    return narrow_memories(found, words=asked["q"], heard_by=asked["heard_by"], notes=asked["show"] == "notes" or None)


def _row(one: Any) -> dict[str, Any]:
    """For a memory from `readable_memories`, whose sources are in time order."""
    sources: list[Observation] = one.sources
    heard = [(source.companion, source.said_at) for source in sources if source.companion]
    times = Counter(companion for companion, _at in heard)
    return {
        "memory": one,
        "witnesses": [Witness(companion, times[companion], at) for companion, at in dict(heard).items()],
        "added": next((source for source in reversed(sources) if not source.companion), None),
        "has_lines": any(source.session for source in sources),
    }


def _collective(person: Person) -> dict[str, Any]:
    shared = collective_memory(person)
    return {
        "collective": shared,
        "collective_enabled": settings.COLLECTIVE_MEMORY_ENABLED,
        "facts": [(fact, shared.agents(fact)) for fact in shared.active],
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
