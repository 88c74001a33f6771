"""Reading memories and the log as their owner or, given a view, as one companion."""

import re
from dataclasses import replace
from datetime import datetime
from typing import Literal

from django.db.models import Case, Exists, F, OuterRef, Prefetch, Q, QuerySet, When
from django.utils import timezone
from django.utils.translation import gettext as _

from collective.reading import CollectiveMemory, collective_memory
from companions.accounts.models import Person
from companions.accounts.validation import check_text, check_time
from companions.batches import Among
from companions.conversations.models import Companion
from companions.conversations.search import Results, search
from companions.conversations.search.searching import MAX_QUERY
from companions.errors import Invalid, NotFound
from companions.language.terms import fold, stems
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
    memories: QuerySet[Memory],
    *,
    words: str = "",
    heard_by: Companion | None = None,
    notes: bool | None = None,
    every_wording: bool = True,
) -> QuerySet[Memory]:
    """Keeps those that hold every one of the words, in any of the ways in which they were put.

    A companion searches without `every_wording`, or it could probe for details that only others heard.
    """
    if heard_by:
        memories = memories.filter(Exists(Observation.objects.filter(memory=OuterRef("pk"), companion=heard_by)))
    if notes is not None:
        memories = memories.exclude(note="") if notes else memories.filter(note="")
    if wanted := check_text("q", words, limit=MAX_QUERY, required=False).strip():
        memories = memories.filter(Among("pk", _holding(memories, wanted, every_wording=every_wording)))
    return memories


def _holding(memories: QuerySet[Memory], query: str, *, every_wording: bool) -> set[int]:
    """Compared here, since the two databases disagree on case and neither ignores accents or plurals."""
    words = [(word, set(stems(word))) for word in re.findall(r"\w+", fold(query))] or [(fold(query), set())]
    wordings = memories.order_by().values_list("pk", "text")
    heard = Observation.objects.filter(memory__in=wordings.values("pk")).values_list("memory_id", "text")

    def holds_all(text: str) -> bool:
        plain = fold(text)
        return all(word in plain or (own and own.issubset(stems(text))) for word, own in words)

    return {pk for pk, text in {*wordings, *(heard if every_wording else ())} if holds_all(text)}


def with_status(memories: QuerySet[Memory], status: str, now: datetime) -> QuerySet[Memory]:
    """What has expired counts as replaced."""
    return memories.filter(Memory.told_at(now) if status == Memory.Status.CURRENT else ~Memory.told_at(now))


def readable_memory(person: Person, identifier: str, view: Audience | None = None) -> Memory:
    if memory := readable_memories(person, view).filter(pk=find_memory(person, identifier).pk).first():
        return memory
    raise NotFound(_("No such memory."))


def readable_collective(person: Person, view: Audience | None = None) -> CollectiveMemory:
    """A companion gets the facts that it may be told now, and the profile only if that holds no others."""
    known = collective_memory(person)
    if view is None:
        return known
    facts = {fact.pk: fact for fact in known.active if fact.memory_id in view.agreed.memory_ids}
    in_step = known.profile and known.profile.version == view.agreed.version
    return replace(known, facts=facts, profile=known.profile if in_step else None)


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
