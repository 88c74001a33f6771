"""Updating and deleting memories: one, a batch, or all of a scope."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from companions.accounts.locking import locked
from companions.accounts.models import Person
from companions.accounts.validation import check_metadata
from companions.batches import Among
from companions.errors import Invalid
from companions.memories.joining import record_observations
from companions.memories.models import Memory
from companions.memories.notebook import change_memories, fact_of
from companions.memories.planning import Statement
from memory_admin import erasure
from memory_admin.actions.access import Caller
from memory_admin.actions.corrections import correct_memory
from memory_admin.actions.memories import read_fact, set_expiry
from memory_admin.actions.runs import names
from memory_admin.actions.runs.names import Ids
from memory_admin.actions.runs.reading import find_memories, find_memory


@dataclass(frozen=True, kw_only=True)
class Change:
    """What is None is kept, but for `expires_at` with `sets_expiry`."""

    memory_id: str
    text: str | None = None
    metadata: dict[str, Any] | None = None
    at: datetime | None = None
    sets_expiry: bool = False
    expires_at: datetime | None = None

    def new_text(self, memory: Memory) -> str | None:
        return None if self.text is None or self.text.strip() == memory.text else self.text


def update_memory(caller: Caller, change: Change) -> Any:
    """New words are a correction under the same id. Returns the memory as it now is."""
    memory = find_memory(caller, change.memory_id)
    _check(caller, memory, change)
    _apply(memory, change)
    return find_memory(caller, change.memory_id, replaced=True)


def update_memories(caller: Caller, changes: Sequence[Change]) -> None:
    """All are checked before any is made."""
    memories = _find_batch(caller, [change.memory_id for change in changes], replaced=False)
    for position, (memory, change) in enumerate(zip(memories, changes, strict=True)):
        try:
            _check(caller, memory, change)
        except Invalid as error:
            raise Invalid(f"memories.{position}.{error.field}", error.message) from None
    for memory, change in zip(memories, changes, strict=True):
        memory.person.refresh_from_db()
        _apply(memory, change)


def _find_batch(caller: Caller, identifiers: Sequence[str], *, replaced: bool) -> list[Any]:
    """A missing one is bad input. As "not found", it would make a batch that was not deleted look as if it were."""
    found, seen = find_memories(caller, identifiers, replaced=replaced), set()
    for position, identifier in enumerate(identifiers):
        if identifier not in found:
            raise Invalid(f"memories.{position}.memory_id", "No such memory, so nothing in this batch was done.")
        if not replaced and found[identifier].pk in seen:
            raise Invalid(f"memories.{position}.memory_id", "This memory is in the batch twice.")
        seen.add(found[identifier].pk)
    return [found[identifier] for identifier in identifiers]


def _check(caller: Caller, memory: Memory, change: Change) -> None:
    caller.owner(memory.person.user_id)
    check_metadata("metadata", change.metadata)
    if (text := change.new_text(memory)) is not None:
        read_fact(text)
    elif change.at:
        raise Invalid("timestamp", "This can be changed only with the text.")


def _apply(memory: Any, change: Change) -> None:
    person, changed = memory.person, memory
    if text := change.new_text(memory):
        changed = correct_memory(person, memory, text, at=change.at, metadata=change.metadata, merge=False)
        _keep_runs(person, memory, changed)
    elif change.metadata is not None:
        with locked(person):
            change_memories(person, [memory.pk], metadata=change.metadata)
    if change.sets_expiry:
        set_expiry(person, changed, change.expires_at)


def _keep_runs(person: Person, old: Any, corrected: Memory) -> None:
    """Clients find a memory by its agent and run, so each pair that had the old words gets the new ones."""
    standing = [source for source in old.sources if not source.superseded] or old.sources
    hearers = dict.fromkeys((source.companion, names.run_id_of(source)) for source in standing)
    with locked(person):
        if corrected.observations.all().delete()[0]:
            for companion, run_id in hearers:
                origin = names.origin_for(names.UPDATED, run_id)
                statement = Statement(fact_of(corrected), corrected.said_at, companion=companion, origin=origin)
                record_observations(corrected, statement, superseded=corrected.status != Memory.Status.CURRENT)
            change_memories(person, [corrected.pk], created_at=min(old.created_at, old.sources[0].said_at))


def delete_memory(caller: Caller, identifier: str, *, with_replaced: bool) -> None:
    """`with_replaced` takes with it the memories that it replaced, which only their owner can see."""
    memory = find_memory(caller, identifier, replaced=True)
    person, chosen = memory.person, {memory.pk}
    if with_replaced:
        caller.owner(person.user_id)
        while older := set(person.memories.filter(replaced_by__in=chosen).values_list("pk", flat=True)) - chosen:
            chosen |= older
    erasure.delete_memories(person, person.memories.filter(pk__in=chosen))


def delete_memories(caller: Caller, identifiers: Sequence[str]) -> int:
    by_person = defaultdict(list)
    for memory in _find_batch(caller, identifiers, replaced=True):
        by_person[memory.person].append(memory.pk)
    return sum(erasure.delete_memories(person, person.memories.filter(pk__in=pks)) for person, pks in by_person.items())


def delete_scope(caller: Caller, ids: Ids) -> tuple[int, int]:
    """How many were deleted, and how many were kept because they were also heard outside the scope.

    A bound key is not told of the second, which would show what others have heard.
    """
    person, agent_id = names.known_person(caller, ids.user_id), ids.agent_id or caller.bound
    if person is None:
        return 0, 0
    if not agent_id and not ids.run_id:
        seen = person.memories.filter(note="").count()
        erasure.delete_all_memories(person)
        return seen, 0
    companion = names.known_companion(caller, person, agent_id) if agent_id else None
    if agent_id and companion is None:
        return 0, 0
    inside, outside = set[int](), set[int]()
    sources = person.observations.select_related("companion", "message__conversation").defer("message__text")
    for source in sources.filter(memory__note="").iterator(chunk_size=2000):
        within = companion in (None, source.companion) and ids.run_id in (None, names.run_id_of(source))
        (inside if within else outside).add(source.memory_id)
    # The query runs again under the lock, which spares what another companion has heard by then.
    unshared = erasure.only_heard_by(companion) if companion else person.memories.all()
    deleted = erasure.delete_memories(person, unshared.filter(Among("pk", inside - outside)))
    return deleted, 0 if caller.bound else len(inside & outside)
