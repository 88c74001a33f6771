"""Keeps each person's index in memory, in step with the counters on their row."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from django.db import connection

from companions.accounts.caching import PersonCache
from companions.accounts.models import Person
from companions.batches import in_batches
from companions.conversations.models import LineIndex, Message
from companions.conversations.search.index import Line, LogIndex
from companions.conversations.search.stored_terms import VERSION, pack_terms
from companions.language.echo import without_context
from companions.language.encoder import Encoder
from companions.lookups import rows

_CHUNK = 5000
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
        found = rows(_lines_sql(), entry.encoder, VERSION, person.pk, entry.last_number, upto)
        entry.index.add_lines([row[:10] if row[-1] is None else _with_terms(row[:10], row[-1]) for row in found])
        entry.index.add_derived([(row[0], row[10], json.loads(row[11]) if row[11] else ()) for row in found])
        entry.last_number = upto


def _add_derived(entry: _Entry, person: Person) -> None:
    """For the lines that joined before a worker had indexed them."""
    written = LineIndex.objects.filter(person=person, revision__gt=entry.revision, revision__lte=person.revision)
    found = written.values_list("pk", "encoder", "vectors", "spoken").iterator(_CHUNK)
    for batch in in_batches(found, _CHUNK):
        entry.index.add_derived(
            [(pk, vectors if encoder == entry.encoder else None, spoken) for pk, encoder, vectors, spoken in batch]
        )


@cache
def _lines_sql() -> str:
    """The fields of a `Line`, the rest of a `Derived`, and the text if its terms are not stored.

    The ORM's conversions would take most of the time of loading a long log.
    """
    return (
        f"SELECT id, conversation_id, session_id, {_SECONDS[connection.vendor]}, terms, role = 'user', speaker, "
        "kind = 'document', off_record, withheld, "
        "CASE WHEN encoder = %s THEN vectors END, NULLIF(CAST(spoken AS TEXT), '[]'), "
        "CASE WHEN terms_by = %s THEN NULL ELSE text END "
        f"FROM {Message._meta.db_table} AS line LEFT JOIN {LineIndex._meta.db_table} ON message_id = id "
        "WHERE line.person_id = %s AND number > %s AND number <= %s ORDER BY number"
    )


def _with_terms(fields: tuple[Any, ...], text: str) -> Line:
    return Line(*fields)._replace(terms=pack_terms(without_context(text)))
