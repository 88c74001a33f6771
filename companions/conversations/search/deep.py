"""`effort=deep`: a cross-encoder reads the best candidates, and its opinion is blended into their scores."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from companions.conversations.search.excerpts import best_excerpt
from companions.conversations.search.query import subject_stems
from companions.conversations.search.ranking import Candidate
from companions.language.terms import stems

RERANKED = 32

_WEIGHT = 0.3
# Below the first, its logits are noise, which would only displace lines that the fast search had right.
_LOGITS = (-8.0, 4.0)
_READ_WHOLE, _SHORTEST_PASSAGE, _EXCERPT = 240, 120, 300
_WORDS_WEIGHT = 0.3


def passage_of(text: str, pieces: Sequence[str], cosines: np.ndarray, words: str) -> str:
    """What the cross-encoder is shown. It overlooks a remark made in passing, so a long line is cut down to that.

    `cosines` are those of the line's pieces with the query, or none if it has no vectors yet.
    """
    if len(text) <= _READ_WHOLE:
        return text
    wanted = set(subject_stems(words, has_window=False))
    held = np.array([len(wanted.intersection(stems(piece))) for piece in pieces])
    # The pieces of a very long line stop short of its end.
    if len(pieces) < 2 or len(cosines) != len(pieces) or (not held.any() and wanted.intersection(stems(text))):
        return best_excerpt(text, words, _EXCERPT)
    worth = cosines + _WORDS_WEIGHT * held / max(len(wanted), 1)
    start = int(worth.argmax())
    end = start + 1
    while sum(map(len, pieces[start:end])) < _SHORTEST_PASSAGE and end - start < len(pieces):
        if start == 0 or (end < len(pieces) and worth[end] > worth[start - 1]):
            end += 1
        else:
            start -= 1
    return " ".join(pieces[start:end])


def blend(candidates: Sequence[Candidate], logits: np.ndarray) -> list[Candidate]:
    """Reorder the first candidates by the cross-encoder's opinion of each. The others stay behind them."""
    gains = _WEIGHT * (np.clip(logits, *_LOGITS) - _LOGITS[0])
    judged = [
        replace(one, score=one.score + gain, relevant=one.relevant or logit > 0)
        for one, logit, gain in zip(candidates, logits.tolist(), gains.tolist(), strict=False)
    ]
    return sorted(judged, key=lambda one: (not one.assured, -one.score)) + list(candidates[len(judged) :])
