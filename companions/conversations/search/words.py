"""The inverted index: which passages hold a stem, and how often."""

import numpy as np

from companions.conversations.search.columns import Column, run_starts
from companions.conversations.search.stored_terms import Terms, key_of

PASSAGE_TERMS = 80
"""A long line is cut into passages of about this many terms, so that its length does not bury a match."""

# An entry is one integer: a stem's key, then a passage, then the stem's count in it.
_KEY_SHIFT, _COUNT_BITS = 32, 4
_MAX_COUNT = 2**_COUNT_BITS - 1
_RECENT_ENTRIES = 8192


class WordIndex:
    def __init__(self) -> None:
        # Both are sorted. New lines join the small one, so that a turn does not copy the whole index.
        self._settled = self._recent = np.empty(0, np.uint64)
        self.passage_rows = Column(np.int32)
        self.passage_lengths = Column(np.float32)

    @property
    def nbytes(self) -> int:
        return self.passage_rows.nbytes + self.passage_lengths.nbytes + self._settled.nbytes + self._recent.nbytes

    def add(self, first_row: int, terms: Terms) -> np.ndarray:
        """Index the terms of consecutive lines. Returns each line's length."""
        lengths = np.bincount(terms.lines[terms.counted], minlength=len(terms.forms))
        parts = -(-lengths // PASSAGE_TERMS)
        place = np.cumsum(terms.counted) - (np.cumsum(lengths) - lengths).take(terms.lines)
        part = (place * parts.take(terms.lines) - 1) // lengths.take(terms.lines)
        passages = (np.cumsum(parts) - parts).take(terms.lines) + part

        numbered = (passages + len(self.passage_rows)).astype(np.uint64)
        entries = np.sort(terms.keys.astype(np.uint64) << _KEY_SHIFT | numbered << _COUNT_BITS)
        firsts = run_starts(entries)
        counts = np.minimum(np.diff(firsts, append=len(entries)), _MAX_COUNT).astype(np.uint64)
        self._recent = _merged(self._recent, entries[firsts] | counts)
        if len(self._recent) > _RECENT_ENTRIES:
            self._settled, self._recent = _merged(self._settled, self._recent), np.empty(0, np.uint64)
        self.passage_rows.extend(np.repeat(np.arange(first_row, first_row + len(parts)), parts))
        self.passage_lengths.extend(np.bincount(passages[terms.counted]))
        return lengths

    def find(self, stem: str) -> tuple[np.ndarray, np.ndarray]:
        """The passages that hold the stem, in rising order, and its count in each."""
        bounds = np.array([key_of(stem), key_of(stem) + 1], np.uint64) << _KEY_SHIFT
        runs = [entries[slice(*entries.searchsorted(bounds))] for entries in (self._settled, self._recent)]
        found = np.concatenate(runs).astype(np.uint32)
        return (found >> _COUNT_BITS).astype(np.intp), (found & _MAX_COUNT).astype(np.float32)

    def passages_with_any(self, keys: np.ndarray) -> np.ndarray:
        """In no order, and once for each key that they hold."""
        found = []
        for entries in (self._settled, self._recent):
            starts, ends = entries.searchsorted(keys << _KEY_SHIFT), entries.searchsorted(keys + 1 << _KEY_SHIFT)
            found += [entries[start:end] for start, end in zip(starts[ends > starts], ends[ends > starts], strict=True)]
        return (np.concatenate([self._recent[:0], *found]).astype(np.uint32) >> _COUNT_BITS).astype(np.intp)


def _merged(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The stable sort sees that both are sorted, and takes linear time."""
    return np.sort(np.concatenate([one, other]), kind="stable")
