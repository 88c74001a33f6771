"""The worker's part of search: vectors for each line, and the dates that it speaks of."""

import numpy as np
from django.conf import settings
from django.db.models import Exists, OuterRef

from companions.accounts.locking import raise_counter, unchanged
from companions.accounts.models import Person
from companions.conversations.models import LineIndex, Message
from companions.conversations.pending import pending_lines
from companions.conversations.search.pieces import pieces_to_encode
from companions.conversations.search.vectors import pack
from companions.language.echo import without_context
from companions.language.encoder import get_encoder
from companions.language.terms import guess_language
from companions.language.time_phrases import spoken_windows

BATCH_LINES = 256
BATCH_CHARACTERS = 32_000
"""Of text to encode: between one and two seconds of work."""

_DATED_CHARACTERS = 4000
_STALE_BATCH = 500


def index_lines(person: Person, limit: int | None = None) -> bool:
    """Index one batch of the person's waiting lines, and say whether there were any. May raise `Stale`."""
    waiting = pending_lines(person, "to_index").values_list("pk", "text", "role", "kind", "at")
    lines = list(waiting[: limit or BATCH_LINES])
    if not lines:
        return False
    encoder = get_encoder(settings.ENCODER)
    rows, pieces, characters = [], [], 0
    for pk, text, role, kind, at in lines:
        said = without_context(text)
        row = LineIndex(message_id=pk, person_id=person.pk, encoder=encoder.name if encoder else "")
        if kind != Message.Kind.DOCUMENT:
            start = said[:_DATED_CHARACTERS]
            language = person.language or guess_language(start)
            windows = spoken_windows(start, said_at=at.astimezone(person.zone), language=language)
            row.spoken = [[window.start.timestamp(), window.end.timestamp()] for window in windows]
        rows.append(row)
        pieces.append(pieces_to_encode(said, is_reply=role != Message.Role.USER and kind != Message.Kind.DOCUMENT))
        characters += sum(map(len, pieces[-1]))
        if characters >= BATCH_CHARACTERS:
            break
    if encoder:
        vectors = encoder.encode([piece for line in pieces for piece in line])
        for row, own in zip(rows, np.split(vectors, np.cumsum([len(line) for line in pieces])[:-1]), strict=True):
            row.vectors = pack(own)
    _store(person, rows)
    return True


def _store(person: Person, rows: list[LineIndex]) -> None:
    with unchanged(person):
        revision = raise_counter(person, "revision")
        for row in rows:
            row.revision = revision
        LineIndex.objects.bulk_create(
            rows,
            update_conflicts=True,
            unique_fields=["message"],
            update_fields=["revision", "encoder", "vectors", "spoken"],
        )
        Message.objects.filter(pk__in=[row.message_id for row in rows]).update(to_index=False)


def mark_stale(encoder_name: str) -> list[int]:
    """Queue again every line that has no vectors by this encoder. Returns the ids of the people concerned."""
    current = LineIndex.objects.filter(message=OuterRef("pk"), encoder=encoder_name)
    stale = Message.objects.filter(~Exists(current), to_index=False, set_aside=False).order_by("pk")
    people: set[int] = set()
    after = 0
    while batch := list(stale.filter(pk__gt=after).values_list("pk", "person_id")[:_STALE_BATCH]):
        Message.objects.filter(pk__in=[pk for pk, _ in batch]).update(to_index=True)
        people.update(person_id for _, person_id in batch)
        after = batch[-1][0]
    return sorted(people)
