"""An array that grows at its end without being copied each time."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike


class Column:
    def __init__(self, dtype: DTypeLike, *width: int) -> None:
        self._store = np.empty((0, *width), dtype)
        self.values: np.ndarray[Any, Any] = self._store

    def __len__(self) -> int:
        return len(self.values)

    @property
    def nbytes(self) -> int:
        return self._store.nbytes

    def extend(self, values: ArrayLike) -> None:
        new = np.asarray(values, self._store.dtype)
        if not len(new):
            return
        used, needed = len(self), len(self) + len(new)
        if needed > len(self._store):
            self._store = np.empty((needed + needed // 4, *self._store.shape[1:]), self._store.dtype)
            self._store[:used] = self.values
        self._store[used:needed] = new
        self.values = self._store[:needed]


def run_starts(ordered: np.ndarray) -> np.ndarray:
    """Where each run of equal values begins."""
    opens = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=opens[1:])
    return np.flatnonzero(opens)
