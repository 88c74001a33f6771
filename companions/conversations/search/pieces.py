"""Cuts a line into the pieces that get a vector each."""

import re

from companions.language.terms import in_brief

SHORTEST = 60
LONGEST = 400
MAX_PIECES = 32
LONG_REPLY = 600
_FEW_WORDS = 40

_SENTENCE_END = re.compile(r"[.!?…][\"'”»)]?\s|[。！？\n]")


def pieces_to_encode(text: str, *, is_reply: bool) -> list[str]:
    """Encoding is most of the work of indexing, so it is rationed. Every word is indexed all the same.

    A companion's words are encoded without the stop words, which are about half of the work and little of the meaning.
    """
    pieces = pieces_of(text, is_reply=is_reply)
    return [in_brief(piece) if is_reply and len(piece) > _FEW_WORDS else piece for piece in pieces]


def pieces_of(text: str, *, is_reply: bool) -> list[str]:
    """A companion's long reply announces its subject in its first sentence, and the rest is found by its words."""
    if is_reply and len(text) >= LONG_REPLY:
        return _split(text, shortest=SHORTEST, limit=1)
    return _split(text, shortest=min(max(SHORTEST, len(text) // 8), LONGEST * 3 // 4), limit=MAX_PIECES)


def _split(text: str, *, shortest: int, limit: int) -> list[str]:
    """Runs of whole sentences, in order. One thing said in passing is lost in a vector of the whole line."""
    pieces: list[str] = []
    start = 0
    while start < len(text) and len(pieces) < limit:
        end = _piece_end(text, start, shortest)
        if piece := text[start:end].strip():
            pieces.append(piece)
        start = end
    return pieces


def _piece_end(text: str, start: int, shortest: int) -> int:
    if boundary := _SENTENCE_END.search(text, start + shortest, start + LONGEST):
        end = boundary.end()
    elif len(text) - start <= LONGEST:
        return len(text)
    else:
        end = text.rfind(" ", start + shortest, start + LONGEST) + 1 or start + LONGEST
    # A few last words mean little on their own.
    return len(text) if len(text) - end < SHORTEST // 2 else end
