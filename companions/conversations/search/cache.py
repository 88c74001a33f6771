"""Keeps each person's index in memory, in step with the counters on their row."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from django.db import connection
from django.db.models import Case, When

from companions.accounts.caching import PersonCache
from companions.accounts.models import Person
from companions.batches import in_batches
from companions.conversations.models import LineIndex, Message
from companions.conversations.search.index import Derived, Lines, LogIndex
from companions.conversations.search.stored_terms import VERSION, pack_terms
from companions.language.echo import without_context
from companions.language.encoder import Encoder
from companions.lookups import rows

_CHUNK = 5000
_FLAGS = ("role = 'user'", "kind = 'document'", "off_record", "withheld", "fiction")
_SECONDS = {
    "postgresql": "CAST(EXTRACT(EPOCH FROM at) AS DOUBLE PRECISION)",
    "sqlite": "strftime('%%s', substr(at, 1, 19)) + CAST(substr(at, 20) AS REAL)",
}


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


_entries: PersonCache[_Entry] = PersonCache(share=0.61)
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
    if entry.revision < person.revision:
        if not entry.index.derived.values.all():
            _add_derived(entry, person)
        entry.revision = person.revision
    while entry.last_number < person.last_number:
        upto = min(entry.last_number + _CHUNK, person.last_number)
        if found := rows(_lines_sql(), entry.encoder, VERSION, person.pk, entry.last_number, upto):
            _add_lines(entry.index, found)
        entry.last_number = upto


def _add_derived(entry: _Entry, person: Person) -> None:
    """For the lines that joined before a worker had indexed them."""
    written = LineIndex.objects.filter(person=person, revision__gt=entry.revision, revision__lte=person.revision)
    usable = Case(When(encoder=entry.encoder, then="vectors"))
    for batch in in_batches(written.values_list("pk", usable, "spoken").iterator(_CHUNK), _CHUNK):
        entry.index.add_derived(Derived(*zip(*batch, strict=True)))


@cache
def _lines_sql() -> str:
    """Fetching is most of the time of loading a long log, and grows with the columns and the ORM's conversions."""
    flags = " + ".join(f"CASE WHEN {holds} THEN {2**bit} ELSE 0 END" for bit, holds in enumerate(_FLAGS))
    return (
        f"SELECT id, conversation_id, session_id, {_SECONDS[connection.vendor]}, speaker, {flags}, terms, "
        "CASE WHEN encoder = %s THEN vectors END, NULLIF(CAST(spoken AS TEXT), '[]'), "
        "CASE WHEN terms_by = %s THEN NULL ELSE text END "
        f"FROM {Message._meta.db_table} AS line LEFT JOIN {LineIndex._meta.db_table} ON message_id = id "
        "WHERE line.person_id = %s AND number > %s AND number <= %s ORDER BY number"
    )


def _add_lines(index: LogIndex, found: list[tuple[Any, ...]]) -> None:
    """A line's text is fetched only if its terms are not stored."""
    keys, conversations, sessions, at, speakers, flags, stored, vectors, spoken, texts = zip(*found, strict=True)
    terms = [
        own if text is None else pack_terms(without_context(text)) for own, text in zip(stored, texts, strict=True)
    ]
    by_user, *marks = np.array(flags) >> np.arange(len(_FLAGS))[:, None] & 1
    index.add_lines(Lines(keys, conversations, sessions, at, terms, by_user, speakers, *marks))
    index.add_derived(Derived(keys, vectors, [json.loads(spans) if spans else () for spans in spoken]))
