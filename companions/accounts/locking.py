"""Every write about a person happens under the lock on their row."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from django.db import connection, transaction
from django.utils.translation import gettext as _

from companions.accounts.models import Person
from companions.errors import NotFound
from companions.lookups import first_row, update

Counter = Literal["epoch", "last_number", "revision", "memory_revision"]
GUARDED = ("epoch", "last_number", "revision", "memory_revision", "memory_enabled", "deletion_secrets")


class Stale(Exception):
    """Something was deleted, or the switch moved, since the worker read what it is about to write."""


@contextmanager
def locked(person: Person) -> Iterator[Person]:
    """A transaction that holds the person's row, and brings `person`'s counters and switch up to date."""
    with transaction.atomic():
        # SQLite has no row locks, and needs none: its transactions start with the lock on the whole database.
        lock = connection.ops.for_update_sql(no_key=True) if connection.features.has_select_for_update else ""
        row = first_row(f"SELECT {', '.join(GUARDED)} FROM {Person._meta.db_table} WHERE id = %s {lock}", person.pk)
        if row is None:
            raise NotFound(_("No such person."))
        for name, value in zip(GUARDED, row, strict=True):
            setattr(person, name, value)
        yield person


@contextmanager
def unchanged(person: Person) -> Iterator[Person]:
    """`locked`, for results computed outside the lock: raises `Stale` if the epoch has moved since."""
    epoch = person.epoch
    with locked(person):
        if person.epoch != epoch:
            raise Stale
        yield person


@contextmanager
def raising(person: Person, counter: Counter) -> Iterator[int]:
    """`unchanged` and `raise_counter` in one statement, since an update takes the lock. Gives the new value."""
    with transaction.atomic():
        changes = f"{counter} = {counter} + 1 WHERE id = %s AND epoch = %s RETURNING {counter}"
        row = first_row(f"UPDATE {Person._meta.db_table} SET {changes}", person.pk, person.epoch)
        if row is None:
            raise Stale
        setattr(person, counter, row[0])
        yield row[0]


def raise_counter(person: Person, counter: Counter, by: int = 1) -> int:
    """Under the lock only. Returns the new value."""
    value: int = getattr(person, counter) + by
    setattr(person, counter, value)
    update(Person, f"{counter} = %s WHERE id = %s", value, person.pk)
    return value
