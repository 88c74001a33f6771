"""Memories as mem0 shows them."""

import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from django.conf import settings
from django.db.models import QuerySet, prefetch_related_objects
from django.utils import timezone

from companions.accounts.models import Person
from companions.accounts.validation import check_text
from companions.conversations.log import MAX_TEXT
from companions.errors import Invalid, NotFound
from companions.language.echo import without_context
from companions.language.encoder import peek_encoder
from companions.memories.models import Memory
from companions.memories.notebook import notebook_of
from memory_admin.actions.access import Caller
from memory_admin.actions.reading import readable_memories
from memory_admin.context import Audience, audience_for
from memory_admin.doors.mem0 import names
from memory_admin.doors.mem0.filters import Filter, Shown

CHUNK = 200


@dataclass(frozen=True)
class Shelf:
    """What one call can see of a person: a companion's view, or else their current memories without the notes."""

    person: Person
    view: Audience | None

    def pks(self) -> list[int]:
        """Oldest first."""
        if self.view:
            return [entry.pk for entry in self.view.memories]
        return [
            entry.pk for entry in notebook_of(self.person).entries if entry.is_told(timezone.now()) and not entry.note
        ]

    def load(self, pks: Sequence[int], *, first: int = CHUNK) -> Iterator[Any]:
        """In that order, each with its `sources`, and only as many as are taken."""
        memories: QuerySet[Memory] = readable_memories(self.person, self.view)
        remaining, size = iter(pks), first
        while some := list(islice(remaining, size)):
            found: dict[int, Any] = memories.in_bulk(some)
            prefetch_related_objects(list(found.values()), "sources__message__conversation")
            yield from (found[pk] for pk in some if pk in found)
            size = CHUNK


def shelf_for(caller: Caller, scope: Filter) -> Shelf | None:
    """None if the person or the agent is not there yet, which to mem0's users is no error."""
    try:
        person = names.person_for(caller, scope.ids.get("user_id"))
    except NotFound:
        if caller.key.person:
            raise
        return None
    if "agent_id" not in scope.ids:
        return Shelf(person, caller.view(person))
    companion = names.known_companion(caller, person, scope.ids["agent_id"])
    return Shelf(person, audience_for(person, companion)) if companion else None


def find(caller: Caller, identifier: str) -> tuple[Shelf, Any]:
    """The client names a memory without its person."""
    reach = {"person": caller.key.person} if caller.key.person else {"person__organization": caller.organization_id()}
    try:
        found = list(Memory.objects.filter(uid=uuid.UUID(identifier), **reach).select_related("person")[:2])
    except ValueError:
        found = []
    if len(found) > 1:
        raise Invalid("memory_id", "Two people have a memory with this id, from one export. Use a personal key.")
    for memory in found:
        shelf = Shelf(memory.person, caller.view(memory.person))
        for visible in shelf.load([memory.pk] if memory.pk in shelf.pks() else []):
            return shelf, visible
    raise NotFound("No such memory.")


def shown(person: Person, memory: Any) -> Shown:
    agents = [name for source in memory.sources if (name := names.agent_id_of(source))]
    runs = [name for source in memory.sources if (name := names.run_id_of(source))]
    return {
        "id": str(memory.uid),
        "memory": memory.text,
        "user_id": person.user_id,
        "agent_id": next((name for name in reversed(agents) if name != names.DEFAULT), None),
        "run_id": runs[-1] if runs else None,
        "agent_ids": sorted(set(agents) - {names.DEFAULT}),
        "run_ids": sorted(set(runs)),
        "metadata": memory.readable_metadata,
        "categories": [memory.category],
        "created_at": min([memory.created_at, *(source.said_at for source in memory.sources)]),
        "updated_at": memory.said_at,
    }


def _passing(shelf: Shelf, scope: Filter, pks: Sequence[int], first: int = CHUNK) -> Iterator[tuple[int, Shown]]:
    run_id = scope.ids.get("run_id")
    for memory in shelf.load(pks, first=first):
        one = shown(shelf.person, memory)
        if (run_id is None or run_id in one["run_ids"]) and scope.passes(one):
            yield memory.pk, one | ({"run_id": run_id} if run_id else {})


def page_of(shelf: Shelf, scope: Filter, *, start: int, size: int) -> tuple[int, list[Shown]]:
    """How many pass, and one page of them."""
    pks = shelf.pks()
    if not scope.tests and "run_id" not in scope.ids:
        return len(pks), [one for _pk, one in _passing(shelf, scope, pks[start : start + size])]
    passing = [one for _pk, one in _passing(shelf, scope, pks)]
    return len(passing), passing[start : start + size]


def search(shelf: Shelf, scope: Filter, query: str, *, top_k: int, threshold: float) -> list[Shown]:
    query = without_context(check_text("query", query, limit=MAX_TEXT))[:2000]
    if not shelf.person.memory_enabled:
        return []
    encoder = peek_encoder(settings.ENCODER)
    relevance = notebook_of(shelf.person).relevance(query, encoder.encode([query])[0] if encoder else None)
    scores = {pk: min(max(relevance.get(pk, 0.0), 0.0), 1.0) for pk in shelf.pks()}
    ranked = sorted((pk for pk in scores if scores[pk] >= threshold), key=lambda pk: -relevance.get(pk, 0.0))
    best = islice(_passing(shelf, scope, ranked, first=top_k), top_k)
    return [one | {"score": round(scores[pk], 4)} for pk, one in best]


def history(person: Person, memory: Any) -> list[dict[str, Any]]:
    """An update deletes the earlier words, so the history says that there was one and not what it changed."""
    one = shown(person, memory)
    updates = [source.said_at for source in memory.sources if source.origin.startswith(f"{names.UPDATED}:")]
    events = [("ADD", None if updates else memory.text, one["created_at"])]
    events += [("UPDATE", memory.text, at) for at in updates[:1]]
    return [
        {
            "id": str(uuid.uuid5(memory.uid, event)),
            "memory_id": one["id"],
            "user_id": person.user_id,
            "event": event,
            "old_memory": None,
            "new_memory": text,
            "created_at": at,
            "updated_at": at,
        }
        for event, text, at in events
    ]
