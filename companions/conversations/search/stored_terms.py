"""A line's words as the index keeps them: a checksum for each stem. Loading these is far quicker than stemming."""

import re
import zlib
from array import array
from collections.abc import Sequence
from enum import IntFlag
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import Stemmer

from companions.language.lexicon import LEXICONS
from companions.language.terms import fold, is_unspaced, stems

# Raise it when a change to the code gives a text other stems, or packs them otherwise.
_RULES = 1
VERSION = f"{zlib.crc32(repr((_RULES, Stemmer.version(), LEXICONS)).encode()):08x}"
"""Terms that were packed under another version are worked out from the text, until a worker has stored them anew."""

_WORD_BYTES = 4
_HEADER = 2
# A checksum's last bit marks a single character of the term before it, which adds nothing to the line's length.
_CHARACTER = 1
_FORM_CHARACTERS, _GREETING_CHARACTERS = 600, 60


def _any_of(field: str) -> str:
    return rf"\b(?:{'|'.join(word for one in LEXICONS.values() for word in getattr(one, field).split())})\b"


FIRST_PERSON, _SECOND_PERSON = re.compile(_any_of("first_person")), re.compile(_any_of("second_person"))
_GREETINGS = frozenset(word for lexicon in LEXICONS.values() for word in lexicon.greetings.split())
_WORD = re.compile(r"\w+")


class Form(IntFlag):
    """What a line is like, whatever it is about."""

    ASKS = 1
    SAYS_I = 2
    SAYS_YOU = 4


class Terms(NamedTuple):
    """Of several lines."""

    keys: np.ndarray
    lines: np.ndarray
    """For each key, the position of its line."""
    counted: np.ndarray
    """For each key, whether it is a term of its own."""
    forms: np.ndarray
    greeted: np.ndarray
    """For each line, the key of the name that it greets, or 0."""


def key_of(stem: str) -> int:
    return zlib.crc32(stem.encode(errors="replace")) & ~_CHARACTER


def pack_terms(text: str) -> bytes:
    """The line's form and whom it greets, then its keys. In a script without spaces, a character is a word too."""
    packed, last = array("I", [_form(text), _greeted(text)]), ""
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
    keys = np.delete(words, (starts[:, None] + np.arange(_HEADER)).ravel())
    lines, is_character = np.repeat(np.arange(len(sizes)), sizes - _HEADER), keys & _CHARACTER
    return Terms(keys ^ is_character, lines, is_character == 0, words[starts], words[starts + 1])


def _form(text: str) -> int:
    opening = fold(text[:_FORM_CHARACTERS])
    asks = text.rstrip().endswith(("?", "？"))
    says_i, says_you = bool(FIRST_PERSON.search(opening)), bool(_SECOND_PERSON.search(opening))
    return asks * Form.ASKS + says_i * Form.SAYS_I + says_you * Form.SAYS_YOU


def _greeted(text: str) -> int:
    for word, name in pairwise(_WORD.findall(text[:_GREETING_CHARACTERS])):
        if name.istitle() and fold(word) in _GREETINGS:
            return next(map(key_of, stems(name)), 0)
    return 0
