"""Queries that every turn makes. Building one with the ORM costs several times what running it does."""

from collections.abc import Collection
from typing import Any, TypeVar

from django.db import connection
from django.db.models import Model

M = TypeVar("M", bound=Model)


def select(model: type[M], where: str, *values: Any) -> list[M]:
    """`where` is SQL of ours, with `%s` for each value."""
    return list(model._base_manager.raw(f"SELECT * FROM {model._meta.db_table} WHERE {where}", values))


def placeholders(values: Collection[Any]) -> str:
    """The right side of an IN, which matches nothing if there are no values."""
    return f"({', '.join(['%s'] * len(values)) or 'NULL'})"


places = placeholders


def select_one(model: type[M], where: str, *values: Any) -> M | None:
    return next(iter(select(model, where, *values)), None)


def first_row(sql: str, *values: Any) -> tuple[Any, ...] | None:
    """For numbers and text, which both databases take and give alike."""
    with connection.cursor() as cursor:
        cursor.execute(sql, values)
        return cursor.fetchone()


def update(model: type[Model], changes: str, *values: Any) -> int:
    """`changes` is what follows SET. Returns the number of rows."""
    with connection.cursor() as cursor:
        cursor.execute(f"UPDATE {model._meta.db_table} SET {changes}", values)
        return cursor.rowcount
