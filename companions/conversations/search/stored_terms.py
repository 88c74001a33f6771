"""A line's words as the index keeps them: a checksum for each stem. Loading these is far quicker than stemming."""

import zlib
from array import array
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import Stemmer

from companions.language.lexicon import LEXICONS
from companions.language.terms import is_unspaced, stems

# Raise it when a change to the code gives a text other stems, or packs them otherwise.
_RULES = 1
VERSION = f"{zlib.crc32(repr((_RULES, Stemmer.version(), LEXICONS)).encode()):08x}"
"""Terms that were packed under another version are worked out from the text, until a worker has stored them anew."""

_WORD_BYTES = 4
# A checksum's last bit marks a single character of the term before it, which adds nothing to the line's length.
_CHARACTER = 1


class Terms(NamedTuple):
    """Of several lines."""

    keys: np.ndarray
    lines: np.ndarray
    """For each key, the position of its line."""
    counted: np.ndarray
    """For each key, whether it is a term of its own."""
    asks: np.ndarray
    """For each line, whether it ends in a question."""


def key_of(stem: str) -> int:
    return zlib.crc32(stem.encode(errors="replace")) & ~_CHARACTER


def pack_terms(text: str) -> bytes:
    """Whether the line asks, then its keys in order. In a script without spaces, a character can be a word too."""
    packed, last = array("I", [text.rstrip().endswith(("?", "？"))]), ""
    for stem in stems(text):
        packed.append(key_of(stem))
        if len(stem) > 1 and not stem.isascii() and is_unspaced(stem):
            packed.extend(key_of(character) | _CHARACTER for character in stem.removeprefix(last[-1:]))
        last = stem
    return np.asarray(packed, "<u4").tobytes()


def unpack_terms(packed: Sequence[bytes]) -> Terms:
    words = np.frombuffer(b"".join(packed), "<u4")
    sizes = np.fromiter(map(len, packed), np.intp, len(packed)) // _WORD_BYTES
    starts = np.cumsum(sizes) - sizes
    keys = np.delete(words, starts)
    is_character = keys & _CHARACTER
    return Terms(keys ^ is_character, np.repeat(np.arange(len(sizes)), sizes - 1), is_character == 0, words[starts] > 0)
