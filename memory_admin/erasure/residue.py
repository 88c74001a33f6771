"""What a deletion has to reach besides rows: other workers, caches, and SQLite's write-ahead log."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import OperationalError, connection, transaction

from companions.accounts.caching import drop_cached
from companions.accounts.locking import locked, raise_counter
from companions.accounts.models import Person
from companions.impatience import sqlite_patience
from companions.language.terms import forget_words

log = logging.getLogger(__name__)
CHECKPOINT_PATIENCE_MS = 2000


@contextmanager
def erasing(person: Person) -> Iterator[None]:
    """The new epoch voids whatever a worker is computing, and every other process's caches."""
    person_id = person.pk

    def clear() -> None:
        drop_cached(person_id)
        forget_words()

    with locked(person):
        raise_counter(person, "epoch")
        yield
        transaction.on_commit(clear)
        # Once for all the deletions of a transaction: beside a long read, each attempt holds up every writer.
        if all(callback is not empty_write_ahead_log for _, callback, *_rest in connection.run_on_commit):
            transaction.on_commit(empty_write_ahead_log)


def empty_write_ahead_log() -> None:
    """secure_delete zeroes the pages, but their earlier versions lie in the log until it is truncated."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        return
    try:
        with sqlite_patience(CHECKPOINT_PATIENCE_MS), connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
    except OperationalError:
        # The deletion is committed, and must not be answered as if it had failed.
        log.exception("The write-ahead log could not be emptied after a deletion. The next one tries again.")
