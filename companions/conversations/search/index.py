"""One person's log in memory, as search needs it. It knows nothing of the database."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from companions.conversations.scope import Scope
from companions.conversations.search.columns import Column, run_starts
from companions.conversations.search.stored_terms import Form, key_of, unpack_terms
from companions.conversations.search.vectors import VectorIndex
from companions.conversations.search.words import WordIndex
from companions.language.terms import stems

T = TypeVar("T")
_BYTES_PER_KEY = 150
_ROW_BITS = 32
_SESSIONS_TO_NAME = 3


class Lines(NamedTuple):
    """Several lines, a column at a time."""

    keys: Sequence[int]
    conversations: Sequence[int]
    sessions: Sequence[int]
    at: Sequence[float]
    terms: Sequence[bytes]
    by_user: ArrayLike
    speakers: Sequence[str]
    documents: ArrayLike
    off_record: ArrayLike
    withheld: ArrayLike
    fiction: ArrayLike


class Derived(NamedTuple):
    """What a worker adds to lines: their packed vectors, and the spans of time that they speak of."""

    keys: Sequence[int]
    vectors: Sequence[bytes | None]
    """None if they are still to come, or are another encoder's."""
    spoken: Sequence[Sequence[Sequence[float]]]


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
    _together: dict[int, np.ndarray] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.rows)

    def same_session(self, gap: int) -> np.ndarray:
        """For each position but the last `gap`, whether the one that far after it is of its session."""
        if gap not in self._together:
            self._together[gap] = self.sessions[gap:] == self.sessions[:-gap]
        return self._together[gap]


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
        self.forms = Column(np.uint8)
        self.greeted = Column(np.uint32)
        self.documents = Column(bool)
        self.off_record = Column(bool)
        self.withheld = Column(bool)
        self.fiction = Column(bool)
        self.derived = Column(bool)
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

    def add_lines(self, lines: Lines) -> None:
        first, terms = len(self), unpack_terms(lines.terms)
        self.lengths.extend(self.words.add(first, terms))
        self.forms.extend(terms.forms)
        self.greeted.extend(terms.greeted)
        self.keys.extend(lines.keys)
        self.conversations.extend(lines.conversations)
        self.at.extend(lines.at)
        self.by_user.extend(lines.by_user)
        self.documents.extend(lines.documents)
        self.off_record.extend(lines.off_record)
        self.withheld.extend(lines.withheld)
        self.fiction.extend(lines.fiction)
        for column in (self.derived, self.encoded, self.dated):
            column.extend(np.zeros(len(lines.keys), bool))
        self.speakers.extend(_numbered(lines.speakers, self._speaker_number))

        numbers = self._session_numbers
        sessions = _numbered(lines.sessions, lambda session: numbers.setdefault(session, len(numbers)))
        entries = np.sort(sessions << _ROW_BITS | np.arange(first, len(self)))
        self._order = np.insert(self._order, np.searchsorted(self._order, entries), entries)

    def add_derived(self, batch: Derived) -> None:
        """For lines that are here already. What a line has, it keeps."""
        if not len(self):
            return
        keys, packed, spoken = batch
        rows = self._rows_of(keys)
        known = rows >= 0
        self.derived.values[rows[known & np.array([vectors is not None for vectors in packed])]] = True

        new = np.flatnonzero(known & ~self.encoded.values[rows] & np.fromiter(map(bool, packed), bool))
        self.encoded.values[rows[new]] = True
        self.vectors.add(rows[new], [packed[position] or b"" for position in new.tolist()])

        new = np.flatnonzero(known & ~self.dated.values[rows] & np.fromiter(map(bool, spoken), bool))
        self.dated.values[rows[new]] = True
        self.spoken_rows.extend(np.repeat(rows[new], [len(spoken[position]) for position in new.tolist()]))
        self.spoken_spans.extend([span for position in new.tolist() for span in spoken[position]])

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
        starts = run_starts(order >> _ROW_BITS)
        return View(rows, positions, np.repeat(np.arange(len(starts)), np.diff(starts, append=len(rows))), starts)

    def lines_with(self, together: Collection[str], *, before: float) -> list[int]:
        """The keys of the lines said before that time which hold all these stems in one passage."""
        if not together:
            return []
        passages = reduce(np.intersect1d, (self.words.find(stem)[0] for stem in together))
        rows = self.words.passage_rows.values.take(passages)
        return self.keys.values[rows[self.at.values[rows] < before]].tolist()

    def fiction_among(self, keys: Collection[int]) -> set[int]:
        marked = self.keys.values[self.fiction.values]
        return set(marked[np.isin(marked, list(keys))].tolist())

    def piece_cosines(self, keys: Sequence[int], query: np.ndarray | None) -> dict[int, np.ndarray]:
        if query is None or not keys:
            return {}
        return {key: self.vectors.cosines_of(query, row) for key, row in zip(keys, self._rows_of(keys), strict=True)}

    def has_form(self, form: Form, view: View) -> np.ndarray:
        return self.forms.values.take(view.rows) & int(form) > 0

    def said_by(self, stem: str, view: View, *, nicknames: bool) -> np.ndarray | None:
        """The lines in view of the speakers whose name holds the stem, or None if there are none.

        A nickname is what the other side of a conversation has greeted someone as, in several sessions.
        """
        if numbers := self._speakers_by_stem.get(stem):
            said = np.isin(self.speakers.values.take(view.rows), numbers)
            if said.any():
                return said
        if not nicknames:
            return None
        greetings = view.positions[np.flatnonzero(self.greeted.values == key_of(stem))]
        greetings = greetings[greetings >= 0]
        if len(set(view.sessions.take(greetings).tolist())) < _SESSIONS_TO_NAME:
            return None
        sides = (self.conversations.values * 2 + self.by_user.values).take(view.rows)
        return np.isin(sides, sides.take(greetings) ^ 1)

    def _rows_of(self, keys: Sequence[int]) -> np.ndarray:
        """-1 for a key that is not here."""
        wanted = np.array(keys, np.int64)
        rows = np.flatnonzero(self.keys.values >= wanted.min())
        rows = np.append(rows[np.argsort(self.keys.values[rows])], -1)
        rows = rows[np.searchsorted(self.keys.values[rows[:-1]], wanted)]
        return np.where(self.keys.values[rows] == wanted, rows, -1)

    def _speaker_number(self, name: str) -> int:
        if name not in self._speaker_numbers:
            self._speaker_numbers[name] = len(self._speaker_numbers)
            for stem in set(stems(name)):
                self._speakers_by_stem.setdefault(stem, []).append(self._speaker_numbers[name])
        return self._speaker_numbers[name]


def _numbered(values: Sequence[T], number_of: Callable[[T], int]) -> np.ndarray:
    numbers = {value: number_of(value) for value in dict.fromkeys(values)}
    return np.fromiter(map(numbers.__getitem__, values), np.int64, len(values))
