"""All of a person's memories, held in memory for the turn's context and for comparing new facts."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from uuid import UUID

import numpy as np
from django.conf import settings

from companions.accounts.caching import PersonCache
from companions.accounts.models import Person
from companions.conversations.models import Companion
from companions.conversations.search import open_index
from companions.language.encoder import Encoder, peek_encoder
from companions.language.facts import Fact, Frame, telltales
from companions.language.terms import stems
from companions.memories.echoes import lines_after, lines_holding
from companions.memories.models import Memory
from companions.memories.tombstones import unscreened_lines

ENTRY_BYTES = 4000
ECHOED_SOURCES, ECHO_REACH = 4, 10


@dataclass(frozen=True, slots=True)
class Hearing:
    companion: int | None
    by_agent: bool
    line: int | None
    text: str
    superseded: bool
    session: UUID | None
    number: int | None


@dataclass(frozen=True)
class Entry:
    pk: int
    uid: UUID
    fact: Fact
    current: bool
    note: str
    said_at: datetime
    contradicted_at: datetime | None
    hearings: tuple[Hearing, ...]

    @cached_property
    def _standing(self) -> tuple[Hearing, ...]:
        # Who heard it before it was contradicted has not heard that it is true again.
        return tuple(hearing for hearing in self.hearings if not hearing.superseded) or self.hearings

    @cached_property
    def heard_by(self) -> frozenset[int | None]:
        return frozenset(hearing.companion for hearing in self._standing)

    @cached_property
    def agents_only(self) -> bool:
        return all(hearing.by_agent for hearing in self._standing)

    @property
    def typed(self) -> bool:
        """The person added, corrected or confirmed it by hand."""
        return not all(hearing.session for hearing in self.hearings)

    @cached_property
    def stems(self) -> frozenset[str]:
        return frozenset(stems(self.fact.text))


@dataclass(frozen=True)
class Notebook:
    person: Person
    version: tuple[int, int, str]
    entries: tuple[Entry, ...]

    @cached_property
    def replaced_sources(self) -> frozenset[int]:
        hearings = (hearing for entry in self.entries if not entry.current for hearing in entry.hearings)
        return frozenset(hearing.line for hearing in hearings if hearing.line)

    @cached_property
    def _replaced_lines(self) -> frozenset[int]:
        """The lines that state what is no longer true: its sources, their echoes, and any that said all of it."""
        replaced = [entry for entry in self.entries if not entry.current]
        if not replaced:
            return frozenset()
        lines = set(self.replaced_sources)
        for entry in replaced:
            for session, number in {(one.session, one.number) for one in entry.hearings[-ECHOED_SOURCES:]}:
                if session and number is not None:
                    following = lines_after(self.person.pk, session, number)[:ECHO_REACH]
                    lines.update(lines_holding(following, telltales(entry.fact)))
        with open_index(self.person, peek_encoder(settings.ENCODER)) as index:
            for entry in replaced:
                lines.update(index.lines_with(entry.stems, before=(entry.contradicted_at or entry.said_at).timestamp()))
        return frozenset(lines)

    def hidden_lines(self) -> frozenset[int]:
        """Those, and the queued lines that may restate a deleted memory in words that only a worker can recognise."""
        if self._unscreened:
            # Only a deletion adds to them, and that makes a new notebook.
            self._unscreened.intersection_update(unscreened_lines(self.person))
        return self._replaced_lines.union(self._unscreened) if self._unscreened else self._replaced_lines

    @cached_property
    def _unscreened(self) -> set[int]:
        return unscreened_lines(self.person) if self.person.epoch else set()

    @cached_property
    def replaced_stems(self) -> frozenset[str]:
        replaced = (entry.fact for entry in self.entries if not entry.current)
        return frozenset(stem for fact in replaced for together in telltales(fact) for stem in together)

    @cached_property
    def _vectors(self) -> tuple[list[int], np.ndarray]:
        known = [(entry.pk, entry.fact.vector) for entry in self.entries if entry.fact.vector is not None]
        return [pk for pk, _ in known], np.array([vector for _, vector in known], dtype=np.float32)

    def relevance(self, text: str, vector: np.ndarray | None) -> dict[int, float]:
        """Each memory's closeness to a text, by meaning and by shared words. Who heard it plays no part."""
        pks, matrix = self._vectors
        closeness = dict(zip(pks, (matrix @ vector).tolist(), strict=True)) if pks and vector is not None else {}
        words = set(stems(text))
        return {
            entry.pk: closeness.get(entry.pk, 0.0) + 0.4 * len(words & entry.stems) / max(len(entry.stems), 1) ** 0.5
            for entry in self.entries
        }


_notebooks: PersonCache[Notebook] = PersonCache(share=0.12)


def notebook_of(person: Person) -> Notebook:
    """As of the counters on `person`, or later."""
    encoder = peek_encoder(settings.ENCODER)
    version = (person.epoch, person.memory_revision, encoder.name if encoder else "")
    notebook = _notebooks.get(person.pk)
    if notebook is None or notebook.version != version:
        notebook = Notebook(person, version, _read(person, encoder))
        _notebooks.put(person.pk, notebook, ENTRY_BYTES * (1 + len(notebook.entries)))
    return notebook


def fact_of(memory: Memory, encoder: Encoder | None = None) -> Fact:
    """A vector by another encoder is left out: it would be compared with what it has nothing in common with."""
    usable = encoder is not None and memory.encoder == encoder.name and memory.vector
    vector = np.frombuffer(memory.vector, dtype=np.float32) if usable else None
    return Fact(memory.text, memory.category, Frame.from_json(memory.frame), vector)


def _read(person: Person, encoder: Encoder | None) -> tuple[Entry, ...]:
    memories = list(person.memories.defer("metadata").order_by("pk"))
    hearings = defaultdict(list)
    columns = ("companion_id", "companion__kind", "message_id", "text", "superseded", "session", "message_number")
    for memory_id, companion, kind, *rest in person.observations.values_list("memory_id", *columns):
        hearings[memory_id].append(Hearing(companion, kind == Companion.Kind.AGENT, *rest))
    return tuple(
        Entry(
            pk=memory.pk,
            uid=memory.uid,
            fact=fact_of(memory, encoder),
            current=memory.status == Memory.Status.CURRENT,
            note=memory.note,
            said_at=memory.said_at,
            contradicted_at=memory.contradicted_at,
            hearings=tuple(hearings[memory.pk]),
        )
        for memory in memories
        if memory.pk in hearings
    )
