"""All of a person's memories, held in memory for the turn's context and for comparing new facts."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any
from uuid import UUID

import numpy as np
from django.conf import settings
from django.db.models import Min

from companions.accounts.caching import PersonCache
from companions.accounts.locking import raise_counter
from companions.accounts.models import Person
from companions.accounts.validation import EARLIEST, LATEST
from companions.batches import Among
from companions.conversations.models import Companion
from companions.conversations.search import open_index
from companions.language.encoder import Encoder, peek_encoder
from companions.language.facts import Fact, Frame, telltales
from companions.language.facts.mentions import value_roots
from companions.language.facts.occasions import Dates
from companions.language.facts.relations import OFF_LIMITS
from companions.language.facts.subjects import about_subject, subject_stems
from companions.language.terms import stems
from companions.lookups import select
from companions.memories.echoes import lines_after, lines_holding
from companions.memories.models import Memory, Observation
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
    """It has not been replaced. It may have expired all the same."""
    note: str
    said_at: datetime
    contradicted_at: datetime | None
    hearings: tuple[Hearing, ...]
    dates: Dates = Dates()
    private: bool = False
    confirmed: bool = False
    forgotten: bool = False

    def is_told(self, now: datetime) -> bool:
        return self.current and not self.dates.is_expired(now)

    def is_settled(self, last_number: int, earliest_new: datetime) -> bool:
        """Whether no line after that number, dated from then on, can count as stating it."""
        return self.last_number + ECHO_REACH <= last_number and (self.contradicted_at or self.said_at) <= earliest_new

    @property
    def last_number(self) -> int:
        return max(hearing.number or 0 for hearing in self.hearings)

    @cached_property
    def _standing(self) -> tuple[Hearing, ...]:
        # Who heard it before it was contradicted has not heard that it is true again, unless the person confirms it.
        standing = tuple(hearing for hearing in self.hearings if self.confirmed or not hearing.superseded)
        return standing or self.hearings

    @cached_property
    def heard_by(self) -> frozenset[int | None]:
        return frozenset(hearing.companion for hearing in self._standing)

    @cached_property
    def agents_only(self) -> bool:
        return all(hearing.by_agent for hearing in self._standing)

    @property
    def typed(self) -> bool:
        """The person added, corrected or confirmed it by hand."""
        return self.confirmed or not all(hearing.session for hearing in self.hearings)

    @cached_property
    def stems(self) -> frozenset[str]:
        return frozenset(stems(self.fact.text))

    @cached_property
    def value_roots(self) -> frozenset[str]:
        return value_roots(self.fact)

    @cached_property
    def telltales(self) -> list[frozenset[str]]:
        return telltales(self.fact)

    @property
    def is_off_limits(self) -> bool:
        """It is a request not to bring something up."""
        return self.fact.frame.main.attribute == OFF_LIMITS

    @property
    def sources(self) -> list[int]:
        return [hearing.line for hearing in self.hearings if hearing.line]


@dataclass(frozen=True)
class Notebook:
    person: Person
    version: tuple[int, int, str]
    entries: tuple[Entry, ...]
    last_number: int
    _stating: dict[int, frozenset[int]] = field(default_factory=dict)
    """By replaced memory, the lines that state it. Finding them takes queries, so the next notebook inherits them."""

    @cached_property
    def _replaced(self) -> list[Entry]:
        return [entry for entry in self.entries if not entry.current]

    @cached_property
    def replaced_sources(self) -> frozenset[int]:
        return frozenset(line for entry in self._replaced for line in entry.sources)

    @cached_property
    def _replaced_lines(self) -> frozenset[int]:
        for entry in self._replaced:
            if entry.pk not in self._stating:
                self._stating[entry.pk] = self._lines_stating(entry)
        return frozenset().union(*self._stating.values())

    def _lines_stating(self, entry: Entry) -> frozenset[int]:
        """Its sources, their echoes, and any earlier line that said all of it."""
        lines = set(entry.sources)
        for session, number in {(one.session, one.number) for one in entry.hearings[-ECHOED_SOURCES:]}:
            if session and number is not None:
                lines.update(lines_holding(lines_after(self.person.pk, session, number)[:ECHO_REACH], entry.telltales))
        with open_index(self.person, peek_encoder(settings.ENCODER)) as index:
            lines.update(index.lines_with(entry.stems, before=(entry.contradicted_at or entry.said_at).timestamp()))
        return frozenset(lines)

    @cached_property
    def _off_limits(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.current and entry.is_off_limits]

    @cached_property
    def avoided(self) -> dict[int, Entry]:
        """The memories of the subjects that the person asked not to have brought up."""
        if not self._off_limits:
            return {}
        others = [entry for entry in self.entries if not (entry.note or entry.is_off_limits)]
        facts = [entry.fact for entry in others]
        found = (about_subject(one.fact.frame.main.words, facts) for one in self._off_limits)
        return {others[n].pk: others[n] for positions in found for n in positions}

    @cached_property
    def _avoided_words(self) -> set[frozenset[str]]:
        facts = [entry.fact for entry in self.avoided.values()]
        return {words for one in self._off_limits for words in subject_stems(one.fact.frame.main.words, facts)}

    @cached_property
    def _unwanted_words(self) -> set[frozenset[str]]:
        """A line that holds one of these sets is hidden whenever it was said."""
        return self._avoided_words.union(*(entry.telltales for entry in self._replaced if entry.forgotten))

    def hidden_lines(self, person: Person | None = None) -> frozenset[int]:
        """The lines that state what is no longer true, those on a forgotten or avoided subject, and the queued ones
        that may restate a deleted memory in words that only a worker can recognise."""
        if self._unscreened:
            # Only a deletion adds to them, and that makes a new notebook.
            self._unscreened.intersection_update(unscreened_lines(self.person))
        more = set(self._unscreened)
        if self._unwanted_words:
            more.update(line for entry in self.avoided.values() for line in entry.sources)
            with open_index(person or self.person, peek_encoder(settings.ENCODER)) as index:
                more.update(line for words in self._unwanted_words for line in index.lines_with(words, before=np.inf))
        return self._replaced_lines.union(more) if more else self._replaced_lines

    @cached_property
    def _unscreened(self) -> set[int]:
        return unscreened_lines(self.person) if self.person.epoch else set()

    @cached_property
    def replaced_stems(self) -> frozenset[str]:
        """The words of replaced memories and of avoided subjects, which are not to be primed."""
        sets = [together for entry in (*self._replaced, *self.avoided.values()) for together in entry.telltales]
        return frozenset().union(*sets, *self._avoided_words)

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

    def updated(self, person: Person, version: tuple[int, int, str], changed: dict[int, Entry]) -> "Notebook":
        entries = {entry.pk: entry for entry in self.entries} | changed
        stating = {pk: lines for pk, lines in self._stating.copy().items() if pk not in changed}
        if stating and person.last_number > self.last_number:
            # A line that arrived since may be an echo of a recent source, or be dated before the contradiction.
            earliest = person.messages.filter(number__gt=self.last_number).aggregate(at=Min("at"))["at"] or LATEST
            stating = {pk: lines for pk, lines in stating.items() if entries[pk].is_settled(self.last_number, earliest)}
        notebook = Notebook(person, version, tuple(entries.values()), person.last_number, stating)
        if "_unscreened" in vars(self):
            vars(notebook)["_unscreened"] = self._unscreened
        return notebook


_notebooks: PersonCache[Notebook] = PersonCache(share=0.12)


def notebook_of(person: Person) -> Notebook:
    """As of the counters on `person`, or later. Only a deletion has it read whole again."""
    encoder = peek_encoder(settings.ENCODER)
    version = (person.epoch, person.memory_revision, encoder.name if encoder else "")
    notebook = _notebooks.get(person.pk)
    if notebook and notebook.version == version:
        return notebook
    epoch, revision, encoder_name = notebook.version if notebook else (None, 0, None)
    if notebook and (epoch, encoder_name) == (version[0], version[2]) and revision < person.memory_revision:
        notebook = notebook.updated(person, version, _read(person, encoder, after=revision))
    else:
        notebook = Notebook(person, version, tuple(_read(person, encoder, after=-1).values()), person.last_number)
    _notebooks.put(person.pk, notebook, ENTRY_BYTES * (1 + len(notebook.entries)))
    return notebook


def change_memories(person: Person, memory_ids: Iterable[int], **fields: Any) -> None:
    """Every change to a memory or its observations ends here, so that notebooks read it again. Under the lock."""
    revision = raise_counter(person, "memory_revision")
    Memory.objects.filter(Among("pk", memory_ids)).update(revision=revision, **fields)


def fact_of(memory: Memory, encoder: Encoder | None = None) -> Fact:
    """A vector by another encoder is left out: it would be compared with what it has nothing in common with."""
    usable = encoder is not None and memory.encoder == encoder.name and memory.vector
    vector = np.frombuffer(memory.vector, dtype=np.float32) if usable else None
    return Fact(memory.text, memory.category, Frame.from_json(memory.frame), vector)


def _read(person: Person, encoder: Encoder | None, *, after: int) -> dict[int, Entry]:
    """The memories that changed after that revision."""
    memories = select(Memory, "person_id = %s AND revision > %s ORDER BY id", person.pk, after)
    hearings = defaultdict(list)
    heard = Observation.objects.filter(Among("memory_id", [memory.pk for memory in memories])).order_by("pk")
    columns = ("companion_id", "companion__kind", "message_id", "text", "superseded", "session", "message_number")
    for memory_id, companion, kind, *rest in heard.values_list("memory_id", *columns) if memories else ():
        hearings[memory_id].append(Hearing(companion, kind == Companion.Kind.AGENT, *rest))
    return {
        memory.pk: Entry(
            pk=memory.pk,
            uid=memory.uid,
            fact=fact_of(memory, encoder),
            current=memory.status == Memory.Status.CURRENT,
            note=memory.note,
            said_at=memory.said_at,
            contradicted_at=memory.contradicted_at,
            hearings=tuple(hearings[memory.pk]),
            dates=memory.dates,
            private=memory.private,
            forgotten=memory.reason == Memory.Reason.FORGOTTEN,
            confirmed=memory.confirmed_at is not None and memory.confirmed_at >= (memory.contradicted_at or EARLIEST),
        )
        for memory in memories
        if memory.pk in hearings
    }
