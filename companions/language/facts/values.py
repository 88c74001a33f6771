"""Whether two values name the same thing, across spellings, synonyms and languages."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import cached_property

import numpy as np

from companions.language.encoder import Encoder
from companions.language.facts.concepts import kind_of
from companions.language.facts.frames import Fact
from companions.language.facts.language import languages
from companions.language.facts.wording import Wording

Keys = Sequence[str]

_ENDING = re.compile(r"(?<=\w{4})(?:ing|ed|ando|iendo|[aei]r|[aeo]?s|[aeox])$|(?<=\w{3})s$")
# Words that only say what sort of thing the value is: "jazz music" is jazz.
_GENERIC = frozenset({"#music", "#food", "#film", "#book", "#novel", "#project", "#business", "#city", "#colour"})
_LONGEST_TEXT = 1000
_COGNATE = 0.8
_SYNONYM = 0.88
_TRANSLATION = 0.8


class Matcher:
    """Compares the values of two facts."""

    def __init__(
        self, one: Fact, other: Fact, cosine: float, encoder: Encoder | None, vectors: dict[str, np.ndarray]
    ) -> None:
        """`vectors` spares the encoder a second look at a value; the caller decides how long it lives."""
        self.facts = one, other
        self.cosine = cosine
        self.encoder = encoder
        self.across_languages = one.frame.language != other.frame.language
        self.names = frozenset(one.frame.names + other.frame.names)
        self._vectors = vectors
        self._least_cosine = 0.7 if one.frame.main.positive == other.frame.main.positive else 0.45

    def alike(self, one: str, other: str) -> bool:
        if one == other:
            return True
        if (kind_of(one) and kind_of(other)) or "number" in (kind_of(one), kind_of(other)):
            return False
        if one in self.names and other in self.names and not self.across_languages:
            return False
        one, other = _root(one), _root(other)
        if one == other:
            return True
        if not self.across_languages or one[:2] != other[:2] or min(len(one), len(other)) < 5:
            return False
        return min(SequenceMatcher(None, *pair).ratio() for pair in ((one, other), (other, one))) >= _COGNATE

    def missing(self, keys: Keys, others: Keys) -> list[str]:
        """Those of `keys` that have no match among `others`."""
        left = [key for key in keys if not any(self.alike(key, other) for other in others)]
        if len(left) == len(keys) or not _GENERIC.isdisjoint(set(others) - set(keys)):
            return left
        return [key for key in left if key not in _GENERIC]

    def overlap(self, one: Keys, other: Keys) -> bool:
        return any(self.alike(a, b) for a in one for b in other if a not in _GENERIC)

    def equal(self, one: Keys, other: Keys) -> bool:
        only_one, only_other = self.missing(one, other), self.missing(other, one)
        if not only_one or not only_other:
            return not only_one and not only_other
        if self.contrast(only_one, only_other) or abs(len(only_one) - len(only_other)) > 1:
            return False
        # The encoder takes words that start alike for kin: "poires", "poireaux".
        if not self.across_languages and only_one[0][:4] == only_other[0][:4]:
            return False
        # Rare words all look alike to it, so the whole sentences must be near too.
        if all(map(kind_of, only_one + only_other)) or self.cosine < self._least_cosine:
            return False
        return self.closeness(only_one, only_other) >= (_TRANSLATION if self.across_languages else _SYNONYM)

    def covers(self, whole: Keys, part: Keys) -> bool:
        """All of `part` is in `whole`."""
        left = self.missing(part, whole)
        return bool(part) and (
            not left or (self.across_languages and any(self.equal(left, [key]) for key in whole[:4]))
        )

    def contrast(self, one: Keys, other: Keys) -> bool:
        """Among words that found no match, each side has its own name, number or known thing of one kind."""
        sorts = [{kind_of(key) or ("name" if key in self.names else "") for key in keys} for keys in (one, other)]
        return bool((sorts[0] & sorts[1]) - {""}) or ("number" in sorts[0]) != ("number" in sorts[1])

    def closeness(self, one: Keys, other: Keys) -> float:
        """The cosine of the two values' vectors; 0 with no encoder."""
        if self.encoder is None:
            return 0.0
        texts = [" ".join(self._typed.get(key, key.lstrip("#")) for key in keys) for keys in (one, other)]
        if new := [text for text in dict.fromkeys(texts) if text not in self._vectors]:
            self._vectors.update(zip(new, self.encoder.encode(new), strict=True))
        return float(self._vectors[texts[0]] @ self._vectors[texts[1]])

    @cached_property
    def _typed(self) -> dict[str, str]:
        """The keys as they were typed: the encoder knows "Lisbon" much better than "lisbon"."""
        typed: dict[str, str] = {}
        for fact in self.facts:
            wording = Wording(fact.text[:_LONGEST_TEXT], languages().get(fact.frame.language))
            for key in wording.keys:
                word = wording.typed(key.start, key.end)
                word = word.title() if key.is_name or kind_of(key.key) in ("place", "nation") else word.lower()
                typed[key.key] = min(word, typed.get(key.key, word))
        return typed


def _root(key: str) -> str:
    """A word without its plural, gender or verb ending, in any of the three languages."""
    return _ENDING.sub("", key.lstrip("#"), count=1)
