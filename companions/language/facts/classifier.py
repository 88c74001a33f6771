"""The light classifier that labels a clause. `python -m training.train_facts` makes its weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from companions.language.facts.concepts import DATA
from companions.language.facts.frames import CATEGORIES

WEIGHTS = DATA / "weights.npz"
NOT_FACTS = (
    "smalltalk", "question", "transient", "hypothetical", "quoted", "roleplay", "task", "world", "assistant",
    "fragment", "secret",
)  # fmt: skip
LABELS = CATEGORIES + NOT_FACTS

Sparse = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True, slots=True)
class Classifier:
    """Two heads: one linear in the sparse features, one that adds a small network on the encoder's vector."""

    arrays: dict[str, np.ndarray]

    @property
    def encoder_name(self) -> str:
        return str(self.arrays["encoder"])

    def by_words(self, features: Sequence[Sparse]) -> np.ndarray:
        """A row of probabilities over LABELS for each clause."""
        return softmax(self._linear("words", features))

    def by_meaning(self, features: Sequence[Sparse], vectors: np.ndarray) -> np.ndarray:
        hidden = np.maximum(vectors @ self.arrays["hidden"] + self.arrays["hidden_bias"], 0)
        return softmax(self._linear("joint", features) + hidden @ self.arrays["output"])

    def _linear(self, head: str, features: Sequence[Sparse]) -> np.ndarray:
        table = self.arrays[head]
        sums = np.array([weights @ table[buckets] for buckets, weights in features]).reshape(-1, len(LABELS))
        return sums * self.arrays[f"{head}_scale"] + self.arrays[f"{head}_bias"]


def softmax(scores: np.ndarray) -> np.ndarray:
    powers = np.exp(scores - scores.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


@cache
def get_classifier() -> Classifier:
    with np.load(WEIGHTS, allow_pickle=False) as arrays:
        stored = dict(arrays)
    return Classifier({name: a.astype(np.float32) if a.dtype == np.float16 else a for name, a in stored.items()})
