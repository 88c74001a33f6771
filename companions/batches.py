"""Many rows at once: in batches, or in a number of queries that does not grow with them."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

from django.db import connection, models, transaction
from django.db.models import F, Lookup, Model, QuerySet
from django.db.models.deletion import get_candidate_relations_to_delete

T = TypeVar("T")


def in_batches(items: Iterable[T], size: int = 2000) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


class Among(Lookup):
    """`filter(Among("pk", ids))` is `filter(pk__in=ids)` for any number of ids: they travel as one parameter."""

    prepare_rhs = False

    def __init__(self, field: str, values: Iterable[Any]) -> None:
        super().__init__(F(field), tuple(values))

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        column, params = self.process_lhs(compiler, connection)
        values = [self.lhs.output_field.get_db_prep_value(value, connection) for value in self.rhs]
        if connection.vendor == "sqlite":
            return f"{column} IN (SELECT value FROM json_each(%s))", (*params, json.dumps(values))
        return f"{column} = ANY(%s)", (*params, values)


def delete_rows(rows: QuerySet[Any]) -> int:
    """`rows.delete()`, a table at a time. Django would load every row, and delete them a hundred to a query.

    No signals are sent. Foreign keys are checked at the commit, which a protected row therefore fails.
    """
    relations: list[Any] = list(get_candidate_relations_to_delete(rows.model._meta))
    if not relations:
        return rows.delete()[0]
    with transaction.atomic(savepoint=False):
        ids = set(rows.order_by().values_list("pk", flat=True))
        if not ids:
            return 0
        rows.model._base_manager.filter(Among("pk", ids))._raw_delete(rows.db)
        # Cascades go first, so that no row is updated only to be deleted.
        for relation in sorted(relations, key=lambda relation: relation.on_delete is not models.CASCADE):
            pointing = relation.related_model._base_manager.filter(Among(relation.field.attname, ids))
            if relation.on_delete is models.CASCADE:
                delete_rows(pointing)
            elif relation.on_delete is models.SET_NULL:
                pointing.update(**{relation.field.name: None})
    return len(ids)


def insert_rows(rows: Sequence[Model], *, ignore_conflicts: bool = False) -> None:
    """`bulk_create` in one statement, which on SQLite would take one for every 999 values. It may set no ids."""
    if not rows:
        return
    meta = rows[0]._meta
    if connection.vendor != "sqlite":
        type(rows[0])._base_manager.bulk_create(rows, ignore_conflicts=ignore_conflicts)
        return
    fields = [field for field in meta.concrete_fields if field is not meta.auto_field]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    statement = f"INSERT INTO {meta.db_table} ({columns}) VALUES ({', '.join(['%s'] * len(fields))})"
    with transaction.atomic(savepoint=False), connection.cursor() as cursor:
        cursor.executemany(
            f"{statement} ON CONFLICT DO NOTHING" if ignore_conflicts else statement,
            [[field.get_db_prep_save(field.pre_save(row, True), cursor.db) for field in fields] for row in rows],
        )
