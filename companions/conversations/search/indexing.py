"""The worker's part of search: each line's vectors and terms, and the dates that it speaks of."""

from datetime import datetime
from typing import Any, NamedTuple

import numpy as np
from django.conf import settings
from django.db.models import Exists, OuterRef, QuerySet

from companions.accounts.locking import raising
from companions.accounts.models import Person
from companions.conversations.models import LineIndex, Message
from companions.conversations.pending import pending_lines
from companions.conversations.search.early_vectors import begin_encoding, encode_pieces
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


class _Waiting(NamedTuple):
    pk: int
    said: str
    at: datetime
    is_chat: bool
    vectors: bytes
    pieces: list[str]
    """What is still to be encoded."""


def encode_ahead(person: Person) -> bool:
    """Has the next batch encoded on another thread, so that `index_lines` finds its vectors ready."""
    if encoder := get_encoder(settings.ENCODER):
        lines = _next_batch(person, encoder.name, BATCH_LINES)
        begin_encoding(person, encoder, list(dict.fromkeys(piece for line in lines for piece in line.pieces)))
    return encoder is not None


def index_lines(person: Person, limit: int | None = None) -> bool:
    """Index one batch of the person's waiting lines, and say whether there were any. May raise `Stale`."""
    encoder = get_encoder(settings.ENCODER)
    name = encoder.name if encoder else ""
    lines = _next_batch(person, name, limit or BATCH_LINES)
    if not lines:
        return False
    rows = [
        LineIndex(
            message_id=line.pk,
            person_id=person.pk,
            encoder=name,
            vectors=line.vectors,
            terms=pack_terms(line.said),
            terms_by=VERSION,
            spoken=_spoken(person, line.said[:_DATED_CHARACTERS], line.at) if line.is_chat else [],
        )
        for line in lines
    ]
    if encoder and any(line.pieces for line in lines):
        encoded = encode_pieces(person, encoder, [piece for line in lines for piece in line.pieces])
        ends = np.cumsum([len(line.pieces) for line in lines])
        for row, own in zip(rows, np.split(encoded, ends[:-1]), strict=True):
            row.vectors = pack(own) if len(own) else row.vectors
    _store(person, rows)
    return True


def _next_batch(person: Person, encoder_name: str, limit: int) -> list[_Waiting]:
    lines: list[_Waiting] = []
    characters = 0
    for pk, text, role, kind, at, encoded_by, vectors in _waiting(person.pk, limit):
        said, is_encoded = without_context(text), encoded_by == encoder_name
        pieces = [] if is_encoded else pieces_to_encode(said, is_reply=is_reply(role, kind))
        lines.append(_Waiting(pk, said, at, kind != Message.Kind.DOCUMENT, vectors if is_encoded else b"", pieces))
        characters += len(said) // _ENCODING_COSTS_MORE if is_encoded else sum(map(len, pieces))
        if characters >= BATCH_CHARACTERS:
            break
    return lines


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
