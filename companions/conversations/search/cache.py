"""Keeps each person's index in memory, in step with the counters on their row."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import islice

from companions.accounts.caching import PersonCache
from companions.accounts.models import Person
from companions.conversations.models import LineIndex, Message
from companions.conversations.search.index import Derived, Line, LogIndex
from companions.language.echo import without_context
from companions.language.encoder import Encoder

_CHUNK = 2000
_LINE_FIELDS = (
    "pk",
    "conversation_id",
    "session_id",
    "at",
    "text",
    "role",
    "speaker",
    "kind",
    "off_record",
    "withheld",
)


class _Entry:
    def __init__(self, person: Person, encoder: Encoder | None) -> None:
        self.lock = threading.Lock()
        # A restored database can give the same id to someone else.
        self.created_at = person.created_at
        self.epoch = person.epoch
        self.encoder = encoder.name if encoder else ""
        self.index = LogIndex(encoder.dimensions if encoder else 0)
        self.last_number = 0
        self.revision = 0

    def serves(self, person: Person, encoder: Encoder | None) -> bool:
        same_encoder = self.encoder == (encoder.name if encoder else "")
        return same_encoder and self.created_at == person.created_at and self.epoch >= person.epoch


_entries: PersonCache[_Entry] = PersonCache(share=0.65)
_opening = threading.Lock()


@contextmanager
def open_index(person: Person, encoder: Encoder | None) -> Iterator[LogIndex]:
    """The index, at least as fresh as `person`'s counters, for this thread alone. No query if they have not moved."""
    with _opening:
        entry = _entries.get(person.pk)
        if entry is None or not entry.serves(person, encoder):
            entry = _Entry(person, encoder)
            _entries.put(person.pk, entry, 0)
    with entry.lock:
        if entry.last_number < person.last_number or entry.revision < person.revision:
            _catch_up(entry, person)
            _entries.resize(person.pk, entry, entry.index.nbytes)
        yield entry.index


def _catch_up(entry: _Entry, person: Person) -> None:
    """Safe to run again after a database error: lines move the watermark as they join, and vectors join once."""
    while entry.last_number < person.last_number:
        upto = min(entry.last_number + _CHUNK, person.last_number)
        rows = Message.objects.filter(person_id=person.pk, number__gt=entry.last_number, number__lte=upto)
        entry.index.add_lines([_line(*row) for row in rows.order_by("number").values_list(*_LINE_FIELDS)])
        entry.last_number = upto
    if entry.revision < person.revision:
        written = LineIndex.objects.filter(
            person_id=person.pk, revision__gt=entry.revision, revision__lte=person.revision
        )
        derived = (
            Derived(pk, bytes(vectors) if encoder == entry.encoder else b"", spoken)
            for pk, encoder, vectors, spoken in written.values_list("pk", "encoder", "vectors", "spoken").iterator(
                _CHUNK
            )
        )
        while batch := list(islice(derived, _CHUNK)):
            entry.index.add_derived(batch)
        entry.revision = person.revision


def _line(
    pk: int, conversation: int, session: int, at: datetime, text: str, role: str, speaker: str, kind: str, *flags: bool
) -> Line:
    by_user, document = role == "user", kind == "document"
    return Line(pk, conversation, session, at.timestamp(), without_context(text), by_user, speaker, document, *flags)
