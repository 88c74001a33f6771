"""In-process caches of what is derived from one person."""

import threading
from collections import OrderedDict
from typing import Any, Generic, TypeVar

from django.conf import settings

T = TypeVar("T")
_caches: list["PersonCache[Any]"] = []


class PersonCache(Generic[T]):
    """Least recently used first out, within a share of `CACHE_BYTES`. Callers check freshness on the person's row."""

    def __init__(self, share: float) -> None:
        self._share = share
        self._entries: OrderedDict[int, tuple[T, int]] = OrderedDict()
        self._lock = threading.Lock()
        self.bytes = 0
        _caches.append(self)

    def get(self, person_id: int) -> T | None:
        with self._lock:
            if person_id not in self._entries:
                return None
            self._entries.move_to_end(person_id)
            return self._entries[person_id][0]

    def put(self, person_id: int, value: T, size: int) -> None:
        """The newest entry stays even if it alone is over the bound, or that person could never be served warm."""
        with self._lock:
            self._store(person_id, value, size)

    def resize(self, person_id: int, value: T, size: int) -> None:
        """For a value that grew in place. One that an erasure dropped meanwhile does not come back."""
        with self._lock:
            if person_id in self._entries and self._entries[person_id][0] is value:
                self._store(person_id, value, size)

    def drop(self, person_id: int) -> None:
        with self._lock:
            self._remove(person_id)

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()
            self.bytes = 0

    def _store(self, person_id: int, value: T, size: int) -> None:
        self._remove(person_id)
        self._entries[person_id] = (value, size)
        self.bytes += size
        while self.bytes > settings.CACHE_BYTES * self._share and len(self._entries) > 1:
            self._remove(next(iter(self._entries)))

    def _remove(self, person_id: int) -> None:
        if entry := self._entries.pop(person_id, None):
            self.bytes -= entry[1]


def drop_cached(person_id: int) -> None:
    for cache in _caches:
        cache.drop(person_id)


def clear_caches() -> None:
    for cache in _caches:
        cache.clear()
