"""The inverted index: which passages hold a stem, and how often."""

from array import array
from collections import Counter
from collections.abc import Sequence

import numpy as np

from companions.conversations.search.columns import Column
from companions.language.terms import is_unspaced

PASSAGE_TERMS = 80
"""A long line is cut into passages of about this many terms, so that its length does not bury a match."""

_COUNT_BITS = 4
_MAX_COUNT = 2**_COUNT_BITS - 1
_BYTES_PER_STEM = 200


class WordIndex:
    def __init__(self) -> None:
        self._postings: dict[str, array[int]] = {}
        self._entries = 0
        self.passage_rows = Column(np.int32)
        self.passage_lengths = Column(np.float32)

    @property
    def nbytes(self) -> int:
        columns = self.passage_rows.nbytes + self.passage_lengths.nbytes
        return columns + len(self._postings) * _BYTES_PER_STEM + self._entries * 5

    def add(self, first_row: int, lines: Sequence[list[str]]) -> None:
        """Index the stems of consecutive lines."""
        rows, lengths = [], []
        passage = len(self.passage_rows)
        for row, stems in enumerate(lines, first_row):
            parts = -(-len(stems) // PASSAGE_TERMS)
            for part in range(parts):
                chunk = stems[len(stems) * part // parts : len(stems) * (part + 1) // parts]
                self._post(passage, chunk)
                rows.append(row)
                lengths.append(len(chunk))
                passage += 1
        self.passage_rows.extend(rows)
        self.passage_lengths.extend(lengths)

    def find(self, stem: str) -> tuple[np.ndarray, np.ndarray]:
        """The passages that hold the stem, in rising order, and its count in each."""
        packed = np.array(self._postings.get(stem, ()), np.uint32)
        return (packed >> _COUNT_BITS).astype(np.intp), (packed & _MAX_COUNT).astype(np.float32)

    def _post(self, passage: int, stems: list[str]) -> None:
        counts = Counter(stems)
        if not "".join(stems).isascii():
            counts.update({character for stem in stems if len(stem) > 1 and is_unspaced(stem) for character in stem})
        postings, base = self._postings, passage << _COUNT_BITS
        for stem, count in counts.items():
            entry = base | (count if count < _MAX_COUNT else _MAX_COUNT)
            if stem in postings:
                postings[stem].append(entry)
            else:
                postings[stem] = array("I", (entry,))
        self._entries += len(counts)
