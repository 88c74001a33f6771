"""Queries that every turn makes. Building one with the ORM costs several times what running it does.

Conditions and changes are SQL of ours, with `%s` for each value.
"""

import re
from collections.abc import Callable, Collection, Sequence
from datetime import datetime
from functools import cache, cached_property
from typing import Any, NamedTuple, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.models import Model, QuerySet
from django.db.models.query import get_related_populators

M = TypeVar("M", bound=Model)
_Converters = list[tuple[int, Any, Callable[..., Any]]]
# What a prepared query's first argument is while its SQL is built.
_STAND_IN = 2_000_000_000


class _Compiled(NamedTuple):
    queryset: QuerySet[Any, Any]
    sql: str
    values: Sequence[Any]
    converters: _Converters
    related: Sequence[Any]


class Prepared:
    """Decorates a function from whole numbers to a queryset. Its SQL is built once, and a call returns its rows.

    So the function may neither compute with its arguments nor branch on them, nor use `defer`. It may use `str` on one.
    """

    def __init__(self, build: Callable[..., QuerySet[Any, Any]]) -> None:
        self._build = build

    def __call__(self, *numbers: int) -> list[Any]:
        queryset, converters = self._compiled.queryset, self._compiled.converters
        sql, values = self.sql(*numbers)
        found = _converted(rows(sql, *values), converters)
        if queryset.query.selected is not None:
            return [tuple(row) for row in found]
        instances = _instances(queryset.model, found, list(queryset.query.annotation_select))
        for related in self._compiled.related:
            for instance, row in zip(instances, found, strict=True):
                related.populate(row, instance)
        return instances

    def sql(self, *numbers: int) -> tuple[str, list[Any]]:
        given: dict[Any, Any] = dict(enumerate(numbers, _STAND_IN))
        # A slice is written into the statement.
        sql = re.sub(r"(?<=LIMIT )\d+", lambda size: f"{given.get(int(size[0]), int(size[0])):d}", self._compiled.sql)
        given |= {str(stand_in): str(number) for stand_in, number in given.items()}
        return sql, [given.get(value, value) for value in self._compiled.values]

    @cached_property
    def _compiled(self) -> _Compiled:
        queryset = self._build(*range(_STAND_IN, _STAND_IN + self._build.__code__.co_argcount))
        compiler = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        sql, values = compiler.as_sql()
        converters = _converters_for([column for column, _, _ in compiler.select])
        # The stubs are those of a later Django, which takes one more argument.
        related = get_related_populators(compiler.klass_info or {}, compiler.select, DEFAULT_DB_ALIAS)  # type: ignore[call-arg]
        return _Compiled(queryset, sql, values, converters, related)


def select(model: type[M], where: str, *values: Any) -> list[M]:
    found = rows(f"SELECT {_columns(model)} FROM {model._meta.db_table} WHERE {where}", *values)
    return _instances(model, _converted(found, _converters(model)))


def select_one(model: type[M], where: str, *values: Any) -> M | None:
    return next(iter(select(model, where, *values)), None)


def placeholders(values: Collection[Any]) -> str:
    """The right side of an IN, which matches nothing if there are no values."""
    return f"({', '.join(['%s'] * len(values)) or 'NULL'})"


def rows(sql: str, *values: Any) -> list[tuple[Any, ...]]:
    """As the driver gives them, which for numbers and text is alike on both databases."""
    with connection.cursor() as cursor:
        cursor.execute(sql, _adapted(values))
        return cursor.fetchall()


def first_row(sql: str, *values: Any) -> tuple[Any, ...] | None:
    return next(iter(rows(sql, *values)), None)


def update(model: type[Model], changes: str, *values: Any) -> int:
    """`changes` is what follows SET. Returns the number of rows."""
    return _count(f"UPDATE {model._meta.db_table} SET {changes}", values)


def updated(model: type[M], changes: str, *values: Any) -> list[M]:
    """`update`, returning the rows as they now are."""
    found = rows(f"UPDATE {model._meta.db_table} SET {changes} RETURNING {_columns(model)}", *values)
    return _instances(model, _converted(found, _converters(model)))


def delete(model: type[Model], where: str, *values: Any) -> int:
    """For rows that nothing points at."""
    return _count(f"DELETE FROM {model._meta.db_table} WHERE {where}", values)


def insert(new: Sequence[Model], ending: str, *values: Any) -> list[tuple[Any, ...]]:
    """Up to some hundreds of rows. `ending` is what follows VALUES, and the result is what it returns. Sets no ids."""
    if not new:
        return []
    meta, database = new[0]._meta, connections[DEFAULT_DB_ALIAS]
    fields = [field for field in meta.concrete_fields if field is not meta.auto_field]
    columns, slots = ", ".join(f'"{field.column}"' for field in fields), ", ".join([placeholders(fields)] * len(new))
    stored = [field.get_db_prep_save(getattr(row, field.attname), database) for row in new for field in fields]
    with database.cursor() as cursor:
        cursor.execute(f"INSERT INTO {meta.db_table} ({columns}) VALUES {slots} {ending}", stored + _adapted(values))
        return cursor.fetchall() if cursor.description else []


def _count(sql: str, values: Sequence[Any]) -> int:
    with connection.cursor() as cursor:
        cursor.execute(sql, _adapted(values))
        return cursor.rowcount


def _adapted(values: Sequence[Any]) -> list[Any]:
    return [connection.ops.adapt_datetimefield_value(one) if isinstance(one, datetime) else one for one in values]


@cache
def _columns(model: type[Model]) -> str:
    return ", ".join(f'"{field.column}"' for field in model._meta.concrete_fields)


@cache
def _converters(model: type[Model]) -> _Converters:
    return _converters_for([field.get_col(model._meta.db_table) for field in model._meta.concrete_fields])


def _converters_for(columns: Sequence[Any]) -> _Converters:
    """What the ORM applies to the driver's values: time zones, JSON, and SQLite's booleans and UUIDs."""
    return [
        (position, column, convert)
        for position, column in enumerate(columns)
        for convert in (*connection.ops.get_db_converters(column), *column.get_db_converters(connection))
    ]


def _converted(found: Sequence[tuple[Any, ...]], converters: _Converters) -> list[list[Any]]:
    database, converted = connections[DEFAULT_DB_ALIAS], [list(row) for row in found]
    for position, column, convert in converters:
        for row in converted:
            row[position] = convert(row[position], column, database)
    return converted


def _instances(model: type[M], found: Sequence[list[Any]], annotations: Sequence[str] = ()) -> list[M]:
    names = [field.attname for field in model._meta.concrete_fields]
    instances = [model.from_db(DEFAULT_DB_ALIAS, names, row[: len(names)]) for row in found]
    for instance, row in zip(instances, found, strict=True):
        vars(instance).update(zip(annotations, row[len(names) :], strict=False))
    return instances
