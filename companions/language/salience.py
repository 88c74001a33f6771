"""How likely a word is to name something in a person's life, read from each language's salience.txt.

A line of the file has a word, how often the reader's examples hold it, and how often it is in a value or a name there.
A line that starts with a hyphen counts the rare words with that ending. `python -m training.salience` writes the files.
"""

from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from companions.language.characters import fold
from companions.language.stemming import stem_of
from companions.language.words import CODES, text_of

SMALL_TALK = 0.05
"""Under this salience a word is small talk, such as "think", "awesome" or "cosa"."""

_ENDING_LENGTHS = (4, 3, 2)
_UNKNOWN = 0.3
# A word's ending weighs as much as hearing it this many times, so a few examples do not make it small talk.
_WEIGHT_OF_ENDING = 4
# Twenty times is rare in a language with many examples, and common in one with few. So its counts are scaled up.
_FULL_SIZE, _MOST_SCALED = 200_000, 3


class _Shares(NamedTuple):
    stems: dict[str, float]
    endings: dict[str, float]


def salience(stem: str, word: str) -> float:
    """From 0 to 1. A word that the examples lack is judged by its ending. A number is barely above small talk."""
    if stem.isdigit():
        return SMALL_TALK
    shares = _shares()
    return shares.stems.get(stem) or _by_ending(fold(word), shares.endings)


def endings_of(folded: str) -> list[str]:
    """The longest first."""
    return [f"-{folded[-length:]}" for length in _ENDING_LENGTHS if len(folded) > length]


def _by_ending(folded: str, endings: Mapping[str, float]) -> float:
    return next((endings[ending] for ending in endings_of(folded) if ending in endings), _UNKNOWN)


@cache
def _shares() -> _Shares:
    """A term has no language, so the counts of all languages are added up."""
    said: dict[str, float] = defaultdict(float)
    in_values: dict[str, float] = defaultdict(float)
    spellings: dict[str, str] = {}
    for code in CODES:
        for word, times, as_value in _scaled_counts(code):
            key = word if word.startswith("-") else stem_of(word)
            spellings.setdefault(key, word)
            said[key] += times
            in_values[key] += as_value

    def share(key: str, expected: float) -> float:
        return (in_values[key] + _WEIGHT_OF_ENDING * expected) / (said[key] + _WEIGHT_OF_ENDING)

    endings = {key: share(key, _UNKNOWN) for key in said if key.startswith("-")}
    stems = {key: share(key, _by_ending(word, endings)) for key, word in spellings.items() if key not in endings}
    return _Shares(stems, endings)


def _scaled_counts(code: str) -> list[tuple[str, float, float]]:
    rows = [line.split() for line in text_of(f"{code}/salience.txt").splitlines() if not line.startswith("#")]
    size = sum(int(times) for word, times, _ in rows if not word.startswith("-"))
    scale = _FULL_SIZE / max(size, _FULL_SIZE / _MOST_SCALED)
    return [(word, int(times) * scale, int(as_value) * scale) for word, times, as_value in rows]
