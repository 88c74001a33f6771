"""One person's log in memory, as search needs it. It knows nothing of the database."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from companions.conversations.scope import Scope
from companions.conversations.search.columns import Column
from companions.conversations.search.vectors import VectorIndex
from companions.conversations.search.words import WordIndex
from companions.language.terms import stems

_BYTES_PER_KEY = 150
_ROW_BITS = 32


class Line(NamedTuple):
    key: int
    conversation: int
    session: int
    at: float
    text: str
    by_user: bool = True
    speaker: str = ""
    document: bool = False
    off_record: bool = False
    withheld: bool = False


class Derived(NamedTuple):
    """What a worker adds to a line: its packed vectors, and the spans of time that it speaks of."""

    key: int
    vectors: bytes
    spoken: Sequence[Sequence[float]] = ()


@dataclass(frozen=True)
class View:
    """The lines that one search may see, each session's together and in order. Signals are arrays over it."""

    rows: np.ndarray
    positions: np.ndarray
    """For each row of the index, its position in `rows`, or -1."""
    sessions: np.ndarray
    """For each position, its session, numbered from 0."""
    starts: np.ndarray
    """For each session, its first position."""

    def __len__(self) -> int:
        return len(self.rows)


class LogIndex:
    """Lines only ever join it: after a deletion it is built again. A line's row is its order of arrival."""

    def __init__(self, dimensions: int = 0) -> None:
        self.words = WordIndex()
        self.vectors = VectorIndex(dimensions)
        self.keys = Column(np.int64)
        self.conversations = Column(np.int64)
        self.at = Column(np.float64)
        self.lengths = Column(np.float32)
        self.speakers = Column(np.int32)
        self.by_user = Column(bool)
        self.asks = Column(bool)
        self.documents = Column(bool)
        self.off_record = Column(bool)
        self.withheld = Column(bool)
        self.encoded = Column(bool)
        self.dated = Column(bool)
        self.spoken_rows = Column(np.int32)
        self.spoken_spans = Column(np.float64, 2)
        self._speakers_by_stem: dict[str, list[int]] = {}
        self._speaker_numbers = {"": 0}
        self._session_numbers: dict[int, int] = {}
        # Session number and row in one integer, kept sorted.
        self._order = np.empty(0, np.int64)

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def nbytes(self) -> int:
        columns = sum(value.nbytes for value in vars(self).values() if isinstance(value, Column))
        keys = len(self._session_numbers) + len(self._speaker_numbers) + len(self._speakers_by_stem)
        return columns + self.words.nbytes + self.vectors.nbytes + self._order.nbytes + keys * _BYTES_PER_KEY

    def add_lines(self, lines: Sequence[Line]) -> None:
        if not lines:
            return
        first = len(self)
        terms = [stems(line.text) for line in lines]
        self.words.add(first, terms)
        self.lengths.extend([len(line_terms) for line_terms in terms])
        self.keys.extend([line.key for line in lines])
        self.conversations.extend([line.conversation for line in lines])
        self.at.extend([line.at for line in lines])
        self.speakers.extend([self._speaker_number(line.speaker) for line in lines])
        self.by_user.extend([line.by_user for line in lines])
        self.asks.extend([line.text.rstrip().endswith(("?", "？")) for line in lines])
        self.documents.extend([line.document for line in lines])
        self.off_record.extend([line.off_record for line in lines])
        self.withheld.extend([line.withheld for line in lines])
        self.encoded.extend(np.zeros(len(lines)))
        self.dated.extend(np.zeros(len(lines)))

        numbers = self._session_numbers
        sessions = np.array([numbers.setdefault(line.session, len(numbers)) for line in lines], np.int64)
        entries = np.sort(sessions << _ROW_BITS | np.arange(first, len(self)))
        self._order = np.insert(self._order, np.searchsorted(self._order, entries), entries)

    def add_derived(self, batch: Sequence[Derived]) -> None:
        """Vectors and dates for lines that are here already. What a line has, it keeps."""
        rows, packed, spoken_rows = [], [], []
        spans: list[Sequence[float]] = []
        for row, derived in zip(self._rows_of([derived.key for derived in batch]), batch, strict=True):
            if row < 0:
                continue
            if derived.vectors and not self.encoded.values[row]:
                self.encoded.values[row] = True
                rows.append(row)
                packed.append(derived.vectors)
            if derived.spoken and not self.dated.values[row]:
                self.dated.values[row] = True
                spoken_rows += [row] * len(derived.spoken)
                spans += derived.spoken
        self.vectors.add(rows, packed)
        self.spoken_rows.extend(spoken_rows)
        self.spoken_spans.extend(spans)

    def view(self, scope: Scope | None) -> View:
        order = self._order
        if scope is not None:
            allowed = scope.allows_each(
                lines=self.keys.values,
                conversations=self.conversations.values,
                off_record=self.off_record.values,
                withheld=self.withheld.values,
            )
            order = order[allowed.take(order & (2**_ROW_BITS - 1))]
        rows = order & (2**_ROW_BITS - 1)
        positions = np.full(len(self), -1)
        positions[rows] = np.arange(len(rows))
        sessions = order >> _ROW_BITS
        opens = np.ones(len(rows), bool)
        opens[1:] = sessions[1:] != sessions[:-1]
        starts = np.flatnonzero(opens)
        return View(rows, positions, np.repeat(np.arange(len(starts)), np.diff(starts, append=len(rows))), starts)

    def lines_with(self, together: Collection[str], *, before: float) -> list[int]:
        """The keys of the lines said before that time which hold all these stems in one passage."""
        if not together:
            return []
        passages = reduce(np.intersect1d, (self.words.find(stem)[0] for stem in together))
        rows = self.words.passage_rows.values.take(passages)
        return self.keys.values[rows[self.at.values[rows] < before]].tolist()

    def speakers_named(self, stem: str, view: View) -> list[int]:
        """The speakers in view whose name holds the stem."""
        numbers = self._speakers_by_stem.get(stem)
        if not numbers:
            return []
        speakers = self.speakers.values.take(view.rows)
        return [number for number in numbers if (speakers == number).any()]

    def _rows_of(self, keys: list[int]) -> list[int]:
        rows = np.flatnonzero(np.isin(self.keys.values, keys))
        found = dict(zip(self.keys.values[rows].tolist(), rows.tolist(), strict=True))
        return [found.get(key, -1) for key in keys]

    def _speaker_number(self, name: str) -> int:
        if name not in self._speaker_numbers:
            self._speaker_numbers[name] = len(self._speaker_numbers)
            for stem in set(stems(name)):
                self._speakers_by_stem.setdefault(stem, []).append(self._speaker_numbers[name])
        return self._speaker_numbers[name]
