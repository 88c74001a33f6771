"""For the small writes that a read makes in passing, and that must not make it wait for a writer."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import OperationalError, connection, transaction

_LOCK_NOT_AVAILABLE = "55P03"


@contextmanager
def sqlite_patience(milliseconds: int) -> Iterator[None]:
    """How long this thread waits for SQLite's one write lock, within the block."""
    with connection.cursor() as cursor:
        [usual] = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute(f"PRAGMA busy_timeout={milliseconds}")
        try:
            yield
        finally:
            cursor.execute(f"PRAGMA busy_timeout={usual}")


@contextmanager
def without_waiting() -> Iterator[None]:
    """The block's one statement is skipped, with the rest of the block, if it meets a lock."""
    try:
        if connection.vendor == "sqlite":
            with sqlite_patience(0):
                yield
        else:
            with transaction.atomic(), connection.cursor() as cursor:
                cursor.execute("SET LOCAL lock_timeout = 1")
                yield
                # Or it would last to the end of a transaction around this one.
                cursor.execute("SET LOCAL lock_timeout = DEFAULT")
    except OperationalError as error:
        busy = getattr(error.__cause__, "sqlite_errorname", "").startswith("SQLITE_BUSY")
        if not (busy or getattr(error.__cause__, "sqlstate", "") == _LOCK_NOT_AVAILABLE):
            raise
