"""A passage as numbers, for each of the two networks. Training uses the same functions."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

from companions.language.neural.tokens import Tokenizer
from companions.language.terms import fold

WORD_BUCKETS = 1 << 16
WORD_FEATURES = 5

# One for each feature, so that the same letters as a start and as an ending fall in different buckets.
_SEEDS = [zlib.crc32(b"%d " % kind) for kind in range(WORD_FEATURES)]
_PIECES_A_WORD = 5
_LONE_SPACE = 6  # XLM-R's id of the piece that stands for a space alone


class Pieces(NamedTuple):
    ids: list[int]
    starts: list[int]
    """For each word, the position of its first piece."""


def pieces(words: Sequence[str], tokenizer: Tokenizer) -> Pieces:
    ids, starts = [tokenizer.first], [0]
    for word in words[1:]:
        own = tokenizer.ids("/" if word == "\n" else word.encode(errors="replace").decode())
        starts.append(len(ids))
        ids += [piece for piece in own if piece != _LONE_SPACE][:_PIECES_A_WORD] or [_LONE_SPACE]
    return Pieces([*ids, tokenizer.last], starts)


def word_features(words: Sequence[str], first: int) -> list[list[int]]:
    """For each word, the buckets of its spelling, start, endings and shape."""
    rows = []
    for position, word in enumerate(words):
        plain = fold(word)
        shape = "digits" if word.isdigit() else "capital" if word[:1].isupper() else "small"
        features = (plain, plain[:4], plain[-3:], plain[-2:], f"{shape} {min(len(word), 5)} {position >= first}")
        hashes = map(zlib.crc32, [feature.encode(errors="replace") for feature in features], _SEEDS)
        rows.append([one % WORD_BUCKETS for one in hashes])
    return rows
