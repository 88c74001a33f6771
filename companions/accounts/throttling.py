"""Rate limits. They are counted in each web process, so they cost no query and hold when Redis does not."""

import math
import threading
import time
from collections import OrderedDict

MOST_BUCKETS = 100_000


class Buckets:
    """Token buckets by name."""

    def __init__(self) -> None:
        self._levels: OrderedDict[int, tuple[float, float]] = OrderedDict()
        self._lock = threading.Lock()

    def take(self, name: str, *, burst: int, a_minute: float) -> int:
        """0 if a token was there, else the seconds until one is."""
        key, now = hash(name), time.monotonic()
        with self._lock:
            level, then = self._levels.pop(key, (burst, now))
            level = min(burst, level + (now - then) * a_minute / 60)
            self._levels[key] = (level - 1 if level >= 1 else level, now)
            if len(self._levels) > MOST_BUCKETS:
                self._levels.popitem(last=False)
        return 0 if level >= 1 else math.ceil((1 - level) * 60 / a_minute)

    def refill(self, name: str) -> None:
        with self._lock:
            self._levels.pop(hash(name), None)

    def clear(self) -> None:
        with self._lock:
            self._levels.clear()
