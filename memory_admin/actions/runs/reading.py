"""What a call may read: a companion's view if it has one, else the person's memories without the notes."""

import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime, time
from itertools import islice
from typing import Any

from django.conf import settings
from django.db.models import QuerySet, prefetch_related_objects
from django.utils import timezone

from companions.accounts.models import Person
from companions.accounts.validation import EARLIEST, check_text
from companions.conversations.log import MAX_TEXT
from companions.conversations.search.query import subject_stems
from companions.conversations.search.searching import MAX_QUERY
from companions.errors import Invalid, NotFound
from companions.language.echo import without_context
from companions.language.encoder import peek_encoder
from companions.language.terms import guess_language
from companions.language.time_phrases import TimePhraseError, TimeQuery, Window, parse_query
from companions.memories.models import Memory
from companions.memories.notebook import Entry, notebook_of
from memory_admin.actions.access import Caller
from memory_admin.actions.reading import readable_memories
from memory_admin.actions.runs import names
from memory_admin.actions.runs.names import Ids
from memory_admin.context import audience_for

CHUNK = 200
# A factor, so that "what shall I eat today?" lifts nothing unrelated above an allergy that was told last year.
IN_WINDOW = 2


@dataclass(frozen=True)
class Selection:
    """Memories in order, which are loaded only as they are taken."""

    readable: QuerySet[Memory] = field(default_factory=Memory.objects.none)
    pks: Sequence[int] = ()
    scores: Mapping[int, float] = field(default_factory=dict)

    def load(self, start: int = 0, *, first: int = CHUNK) -> Iterator[Any]:
        """Each has its `sources`. `first` is how many the caller expects to take."""
        remaining, size = iter(self.pks[start:]), first
        while some := list(islice(remaining, size)):
            found = self.readable.in_bulk(some)
            prefetch_related_objects(list(found.values()), "sources__message__conversation")
            yield from (found[pk] for pk in some if pk in found)
            size = CHUNK


def list_memories(caller: Caller, ids: Ids, *, expired: bool) -> Selection:
    """Oldest first."""
    person = names.known_person(caller, ids.user_id)
    if person is None:
        return Selection()
    readable, entries = _told(caller, person, ids.agent_id, EARLIEST if expired else timezone.now())
    return Selection(readable, [entry.pk for entry in entries])


def search_memories(
    caller: Caller, ids: Ids, query: str, *, threshold: float, expired: bool, as_of: date | datetime | None
) -> Selection:
    """Best first. A time phrase in the query is read as of that time, and so is what has expired."""
    query = without_context(check_text("query", query, limit=MAX_TEXT))[:MAX_QUERY]
    person = names.known_person(caller, ids.user_id)
    if person is None:
        return Selection()
    now = as_of or timezone.now()
    if not isinstance(now, datetime):
        now = datetime.combine(now, time(12), person.zone)
    readable, entries = _told(caller, person, ids.agent_id, EARLIEST if expired else now)
    if not person.memory_enabled:
        return Selection()
    # What is found goes into a prompt, like a context.
    avoided = notebook_of(person).avoided
    relevance = _relevance(person, [entry for entry in entries if entry.pk not in avoided], query, now)
    scores = {pk: min(max(value, 0.0), 1.0) for pk, value in relevance.items()}
    ranked = sorted((pk for pk in scores if scores[pk] >= threshold), key=lambda pk: -relevance[pk])
    return Selection(readable, ranked, scores)


def _told(
    caller: Caller, person: Person, agent_id: str | None, now: datetime
) -> tuple[QuerySet[Memory], Sequence[Entry]]:
    if not (agent_id := agent_id or caller.bound):
        entries = notebook_of(person).entries
        return readable_memories(person), [entry for entry in entries if entry.is_told(now) and not entry.note]
    companion = names.known_companion(caller, person, agent_id)
    if companion is None:
        return Memory.objects.none(), []
    view = audience_for(person, companion, now=now)
    return readable_memories(person, view), view.memories


def _relevance(person: Person, entries: Sequence[Entry], query: str, now: datetime) -> dict[int, float]:
    asked = TimeQuery(None, "", query)
    with suppress(TimePhraseError):
        asked = parse_query(query, now=now.astimezone(person.zone), language=person.language or guess_language(query))
    timely = [entry.pk for entry in entries if asked.window and _falls_in(asked.window, entry)]
    if timely and not subject_stems(asked.words, has_window=True):
        return dict.fromkeys(timely, 1.0)
    encoder = peek_encoder(settings.ENCODER)
    closeness = notebook_of(person).relevance(query, encoder.encode([query])[0] if encoder else None)
    found = {entry.pk: closeness.get(entry.pk, 0.0) for entry in entries}
    return found | {pk: IN_WINDOW * found[pk] for pk in timely}


def _falls_in(window: Window, entry: Entry) -> bool:
    """It was last said then, or takes place then."""
    start, end = entry.dates.starts_at, entry.dates.ends_at
    takes_place = start is not None and end is not None and start < window.end and window.start < end
    return takes_place or window.start <= entry.said_at < window.end


def find_memory(caller: Caller, identifier: str, *, replaced: bool = False) -> Any:
    if memory := find_memories(caller, [identifier], replaced=replaced).get(identifier):
        return memory
    raise NotFound("No such memory.")


def find_memories(caller: Caller, identifiers: Iterable[str], *, replaced: bool = False) -> dict[str, Any]:
    """By id, which the client gives without the person. Only an unbound key finds what is no longer told."""
    uids = {}
    for identifier in identifiers:
        with suppress(ValueError):
            uids[identifier] = uuid.UUID(identifier)
    reach = {"person": caller.key.person} if caller.key.person else {"person__organization": caller.organization_id()}
    owners = list(Memory.objects.filter(uid__in=uids.values(), **reach).values_list("uid", "person"))
    if len(owners) > len(dict(owners)):
        raise Invalid("memory_id", "Two people have a memory with this id, from one export. Use a personal key.")
    found: dict[uuid.UUID, Memory] = {}
    for person in Person.objects.filter(pk__in={owner for _uid, owner in owners}):
        theirs = [uid for uid, owner in owners if owner == person.pk]
        memories = readable_memories(person, caller.view(person)).filter(uid__in=theirs)
        memories = memories if caller.bound else memories.filter(note="")
        memories = memories if replaced else memories.filter(status=Memory.Status.CURRENT)
        found |= {memory.uid: memory for memory in memories}
    prefetch_related_objects(list(found.values()), "sources__message__conversation")
    return {identifier: found[uid] for identifier, uid in uids.items() if uid in found}
