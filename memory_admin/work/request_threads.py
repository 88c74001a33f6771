"""The threads that requests run on: one for every request that is let in, so that one that waits delays no other."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from django.db import close_old_connections, connections

T = TypeVar("T")
MOST_THREADS = 1024
# These keep SQLite open, with its cache. The others serve bursts, and close it after each request.
STEADY_THREADS = 64

_steady = ThreadPoolExecutor(STEADY_THREADS, thread_name_prefix="request")
_spare = ThreadPoolExecutor(MOST_THREADS - STEADY_THREADS, thread_name_prefix="spare-request")
_steady_free = threading.Semaphore(STEADY_THREADS)


def in_thread(work: Callable[..., T], *arguments: object) -> asyncio.Future[T]:
    """Starts work that needs the database, and gives its connection back after. It ends even if the client leaves."""
    steady = _steady_free.acquire(blocking=False)

    def run() -> T:
        try:
            return work(*arguments)
        finally:
            if steady:
                _steady_free.release()
                close_old_connections()
            else:
                connections.close_all()

    return asyncio.shield(asyncio.get_running_loop().run_in_executor(_steady if steady else _spare, run))
