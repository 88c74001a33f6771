"""Vectors that are made before the log is indexed: a turn's, for its context, and a backlog's, on another thread."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from companions.accounts.caching import PersonCache
from companions.accounts.models import Person
from companions.conversations.search.pieces import LONGEST, pieces_to_encode
from companions.language.encoder import Encoder

_PIECE_BYTES = 2500
_latest: PersonCache[tuple[str, dict[str, np.ndarray]]] = PersonCache(share=0.005)
_ahead: PersonCache[tuple[str, Future[dict[str, np.ndarray]]]] = PersonCache(share=0.01)


def vector_of_turn(person: Person, encoder: Encoder, text: str) -> np.ndarray:
    """A long text is read only as far as one pass reaches, since someone is waiting."""
    pieces = pieces_to_encode(text, is_reply=False) if len(text) <= LONGEST else [text]
    vectors = encoder.encode(pieces)
    _latest.put(person.pk, (encoder.name, dict(zip(pieces, vectors, strict=True))), _PIECE_BYTES * len(pieces))
    whole = vectors.sum(axis=0)
    return whole / max(np.linalg.norm(whole), 1e-12)


def begin_encoding(person: Person, encoder: Encoder, pieces: Sequence[str]) -> None:
    """Returns at once. `encode_pieces` waits for the result."""
    thread = ThreadPoolExecutor(1, thread_name_prefix="encode-ahead")
    coming = thread.submit(lambda: dict(zip(pieces, encoder.encode(pieces), strict=True)))
    thread.shutdown(wait=False)
    _ahead.put(person.pk, (encoder.name, coming), _PIECE_BYTES * len(pieces))


def encode_pieces(person: Person, encoder: Encoder, pieces: Sequence[str]) -> np.ndarray:
    encoded_by, known = _latest.get(person.pk) or ("", {})
    known = known if encoded_by == encoder.name else {}
    if begun := _ahead.get(person.pk):
        _ahead.drop(person.pk)
        known = known | begun[1].result() if begun[0] == encoder.name else known
    new = [piece for piece in dict.fromkeys(pieces) if piece not in known]
    vectors = known | dict(zip(new, encoder.encode(new), strict=True))
    return np.array([vectors[piece] for piece in pieces], np.float32).reshape(len(pieces), encoder.dimensions)
