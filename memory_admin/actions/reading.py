"""Reading memories and the log as their owner or, given a view, as one companion."""

from datetime import datetime
from typing import Literal

from django.db.models import Case, Exists, F, OuterRef, Prefetch, Q, QuerySet, When
from django.utils import timezone
from django.utils.translation import gettext as _

from companions.accounts.models import Person
from companions.accounts.validation import check_text, check_time
from companions.conversations.models import Companion
from companions.conversations.search import Results, search
from companions.conversations.search.searching import MAX_QUERY
from companions.errors import Invalid, NotFound
from companions.language.terms import fold
from companions.language.time_phrases import TimePhraseError
from companions.memories.models import Memory, Observation
from memory_admin.actions.memories import find_memory
from memory_admin.context import Audience


def readable_memories(person: Person, view: Audience | None = None) -> QuerySet[Memory]:
    """Each comes with `sources`, its observations. A companion sees only its own among them."""
    memories = person.memories.defer("vector", "frame")
    sources = Observation.objects.select_related("companion", "message").defer("message__text", "companion__persona")
    metadata: F | Case = F("metadata")
    if view:
        memories = memories.filter(pk__in=[entry.pk for entry in view.memories])
        sources = sources.filter(companion=view.companion)
        # The fact may be shared, but what was attached to it in another's conversation is not.
        heard = Observation.objects.filter(memory=OuterRef("pk"), companion__isnull=False)
        attached = heard.filter(Q(session=None) | Q(message__metadata__isnull=False))
        elsewhere = attached.exclude(companion=view.companion).exclude(message__conversation__cast=view.companion)
        metadata = Case(When(~Exists(elsewhere), then="metadata"))
    memories = memories.annotate(readable_metadata=metadata)
    return memories.prefetch_related(Prefetch("observations", sources.order_by("said_at", "pk"), to_attr="sources"))


def narrow_memories(
    memories: QuerySet[Memory], *, words: str = "", heard_by: Companion | None = None, notes: bool | None = None
) -> QuerySet[Memory]:
    """Keeps those that hold every one of the words, whatever the case and accents."""
    if heard_by:
        memories = memories.filter(Exists(Observation.objects.filter(memory=OuterRef("pk"), companion=heard_by)))
    if notes is not None:
        memories = memories.exclude(note="") if notes else memories.filter(note="")
    # Compared here, since the two databases disagree on case and neither ignores accents.
    if wanted := set(fold(check_text("q", words, limit=MAX_QUERY, required=False)).split()):
        texts = ((pk, fold(text)) for pk, text in memories.values_list("pk", "text"))
        memories = memories.filter(pk__in=[pk for pk, text in texts if all(word in text for word in wanted)])
    return memories


def readable_memory(person: Person, identifier: str, view: Audience | None = None) -> Memory:
    if memory := readable_memories(person, view).filter(pk=find_memory(person, identifier).pk).first():
        return memory
    raise NotFound(_("No such memory."))


def search_log(
    person: Person,
    query: str,
    *,
    limit: int,
    now: datetime | None = None,
    effort: Literal["fast", "deep"] = "fast",
    view: Audience | None = None,
) -> Results:
    check_text("q", query, limit=MAX_QUERY, required=False)
    now = check_time("now", now or timezone.now())
    try:
        return search(person, query, limit=limit, now=now, effort=effort, scope=view.scope if view else None)
    except TimePhraseError as error:
        messages = {"impossible_date": _("There is no such date."), "out_of_range": _("That time is too far away.")}
        raise Invalid("q", messages.get(error.code, error.message)) from None
