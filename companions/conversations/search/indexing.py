"""The worker's part of search: each line's vectors and terms, and the dates that it speaks of."""

from datetime import datetime
from typing import Any

import numpy as np
from django.conf import settings
from django.db.models import Exists, OuterRef, QuerySet

from companions.accounts.locking import raising
from companions.accounts.models import Person
from companions.conversations.models import LineIndex, Message
from companions.conversations.pending import pending_lines
from companions.conversations.search.just_said import encode_pieces
from companions.conversations.search.pieces import pieces_to_encode
from companions.conversations.search.stored_terms import VERSION, pack_terms
from companions.conversations.search.vectors import pack
from companions.language.echo import without_context
from companions.language.encoder import get_encoder
from companions.language.terms import guess_language
from companions.language.time_phrases import spoken_windows
from companions.lookups import Prepared, insert, placeholders, update

BATCH_LINES = 256
BATCH_CHARACTERS = 32_000
"""Of text to encode: between one and two seconds of work."""

_DATED_CHARACTERS = 4000
_ENCODING_COSTS_MORE = 10  # times what finding terms and dates does
_STALE_BATCH = 500
_REWRITTEN = ", ".join(
    f"{column} = excluded.{column}" for column in ("revision", "encoder", "vectors", "spoken", "terms", "terms_by")
)


def index_lines(person: Person, limit: int | None = None) -> bool:
    """Index one batch of the person's waiting lines, and say whether there were any. May raise `Stale`."""
    lines = _waiting(person.pk, limit or BATCH_LINES)
    if not lines:
        return False
    encoder = get_encoder(settings.ENCODER)
    name = encoder.name if encoder else ""
    rows: list[LineIndex] = []
    to_encode: list[tuple[LineIndex, list[str]]] = []
    characters = 0
    for pk, text, role, kind, at, encoded_by, vectors in lines:
        said, is_chat = without_context(text), kind != Message.Kind.DOCUMENT
        row = LineIndex(message_id=pk, person_id=person.pk, encoder=name, terms=pack_terms(said), terms_by=VERSION)
        row.spoken = _spoken(person, said[:_DATED_CHARACTERS], at) if is_chat else []
        rows.append(row)
        if encoded_by == name:
            row.vectors = vectors
            characters += len(said) // _ENCODING_COSTS_MORE
        else:
            pieces = pieces_to_encode(said, is_reply=is_reply(role, kind))
            to_encode.append((row, pieces))
            characters += sum(map(len, pieces))
        if characters >= BATCH_CHARACTERS:
            break
    if encoder and to_encode:
        encoded = encode_pieces(person, encoder, [piece for _, pieces in to_encode for piece in pieces])
        ends = np.cumsum([len(pieces) for _, pieces in to_encode])
        for (row, _), own in zip(to_encode, np.split(encoded, ends[:-1]), strict=True):
            row.vectors = pack(own)
    _store(person, rows)
    return True


def is_reply(role: str, kind: str) -> bool:
    return role != Message.Role.USER and kind != Message.Kind.DOCUMENT


@Prepared
def _waiting(person: int, limit: int) -> QuerySet[Any, Any]:
    """With the vectors that they have, if only their terms are out of date."""
    columns = ("pk", "text", "role", "kind", "at", "index__encoder", "index__vectors")
    return pending_lines(person, "to_index").values_list(*columns)[:limit]


def _spoken(person: Person, text: str, at: datetime) -> list[list[float]]:
    windows = spoken_windows(text, said_at=at.astimezone(person.zone), language=person.language or guess_language(text))
    return [[window.start.timestamp(), window.end.timestamp()] for window in windows]


def _store(person: Person, rows: list[LineIndex]) -> None:
    keys = [row.message_id for row in rows]
    with raising(person, "revision") as revision:
        for row in rows:
            row.revision = revision
        insert(rows, f"ON CONFLICT (message_id) DO UPDATE SET {_REWRITTEN}")
        update(Message, f"to_index = FALSE WHERE id IN {placeholders(keys)}", *keys)


def mark_stale(encoder_name: str) -> list[int]:
    """Queue again every line that lacks this encoder's vectors or today's terms. Returns the people concerned."""
    current = LineIndex.objects.filter(message=OuterRef("pk"), encoder=encoder_name, terms_by=VERSION)
    stale = Message.objects.filter(~Exists(current), to_index=False, set_aside=False).order_by("pk")
    people: set[int] = set()
    after = 0
    while batch := list(stale.filter(pk__gt=after).values_list("pk", "person_id")[:_STALE_BATCH]):
        Message.objects.filter(pk__in=[pk for pk, _ in batch]).update(to_index=True)
        people.update(person_id for _, person_id in batch)
        after = batch[-1][0]
    return sorted(people)
