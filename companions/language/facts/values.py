"""Whether two values name the same thing: by their stems, then by their vectors. Numbers must be equal."""

from collections.abc import Sequence
from difflib import SequenceMatcher

import numpy as np

from companions.language.concepts import kind_of
from companions.language.encoder import Encoder
from companions.language.facts.frames import Claim, Fact
from companions.language.stemming import stem_of

Keys = Sequence[str]

# Words that only say what sort of thing the value is: "jazz music" is jazz.
_GENERIC = frozenset({
    "#music", "#food", "#film", "#book", "#novel", "#project", "#business", "#city", "#colour", "#team", "#series",
    "#game",
})  # fmt: skip
_COGNATE = 0.8
_SYNONYM = 0.88
_TRANSLATION = 0.8
_NEAR_SENTENCES = 0.55


def root(key: str) -> str:
    return stem_of(key.lstrip("#"))


class Matcher:
    """Compares the values of two facts."""

    def __init__(
        self, one: Fact, other: Fact, encoder: Encoder | None = None, vectors: dict[str, np.ndarray] | None = None
    ) -> None:
        """`vectors` spares the encoder a second look at a value; the caller decides how long it lives."""
        self.cosine = cosine_of(one, other)
        self.encoder = encoder
        self.across_languages = one.frame.language != other.frame.language
        self.names = frozenset(one.frame.names + other.frame.names)
        self._vectors = {} if vectors is None else vectors

    def alike(self, one: str, other: str) -> bool:
        if one == other:
            return True
        if "number" in (kind_of(one), kind_of(other)) or kind_of(one) == kind_of(other) != "":
            return False
        if one in self.names and other in self.names and not self.across_languages:
            return False
        one, other = root(one), root(other)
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
        return not self.missing(one, other) and not self.missing(other, one)

    def same_value(self, a: Claim, b: Claim) -> bool:
        only_a, only_b = self.missing(a.value, b.value), self.missing(b.value, a.value)
        if not only_a or not only_b:
            return not only_a and not only_b
        if self.cosine < _NEAR_SENTENCES or self.contrast(only_a, only_b):
            return False
        # The encoder takes words that start alike for kin: "poires", "poireaux".
        if not self.across_languages and only_a[0][:4] == only_b[0][:4]:
            return False
        # Words in common would make any two values seem close, so then only the rest is compared.
        shared = len(only_a) < len(a.value)
        texts = (_text(only_a), _text(only_b)) if shared else (a.words, b.words)
        return self.closeness(*texts) >= (_TRANSLATION if self.across_languages else _SYNONYM)

    def contrast(self, one: Keys, other: Keys) -> bool:
        """Among words that found no match, each side has its own name, number or known thing of one kind."""
        name = "" if self.across_languages else "name"
        sorts = [{kind_of(key) or (name if key in self.names else "") for key in keys} for keys in (one, other)]
        return bool((sorts[0] & sorts[1]) - {""}) or "number" in sorts[0] | sorts[1]

    def closeness(self, *texts: str) -> float:
        """The cosine of two values; 0 with no encoder."""
        if self.encoder is None:
            return 0.0
        if new := [text for text in dict.fromkeys(texts) if text not in self._vectors]:
            self._vectors.update(zip(new, self.encoder.encode(new), strict=True))
        return float(self._vectors[texts[0]] @ self._vectors[texts[1]])


def cosine_of(one: Fact, other: Fact) -> float:
    return cosine_to(one, other.vector)


def cosine_to(fact: Fact, vector: np.ndarray | None) -> float:
    if fact.vector is None or vector is None or fact.vector.shape != vector.shape:
        return 0.0
    return float(fact.vector @ vector)


def _text(keys: Keys) -> str:
    return " ".join(key.lstrip("#") for key in keys)
