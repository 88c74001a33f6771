"""A question names a kind of thing ("What pets do I have?"), and its answer names one of them ("my dog")."""

from collections.abc import Iterable
from functools import cache

import numpy as np

from companions.conversations.search.stored_terms import key_of
from companions.language.concepts import kind_of, phrases
from companions.language.lexicon import LEXICONS
from companions.language.terms import stems


def kinds_asked(subject: Iterable[str], language: str) -> list[np.ndarray]:
    """For each kind that the stems ask for, the keys of the things of that kind. One language's words are enough."""
    return [_members(kind, language) for kind, asking in _asking(language).items() if not asking.isdisjoint(subject)]


@cache
def _asking(language: str) -> dict[str, frozenset[str]]:
    return {kind: frozenset(stems(words)) for kind, words in LEXICONS[language].kinds.items()}


@cache
def _members(kind: str, language: str) -> np.ndarray:
    words = [phrase for phrase, key in phrases(language).items() if " " not in phrase and kind_of(key) == kind]
    return np.unique(np.array([key_of(stem) for word in words for stem in stems(word)], np.uint64))
