"""Looks for a word everywhere that it could be."""

import contextlib
import gc
import json
import types
import zlib

import numpy as np
from django.db import connection

from companions.accounts import caching
from companions.language.terms import fold


def _as_text(value):
    if isinstance(value, bytes | memoryview):
        value = bytes(value)
        with contextlib.suppress(zlib.error):
            value = zlib.decompress(value)
        return value.decode(errors="ignore")
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else str(value)


def all_rows():
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f"SELECT * FROM {connection.ops.quote_name(table)}")
            columns = [column[0] for column in cursor.description]
            for row in cursor.fetchall():
                yield table, dict(zip(columns, row, strict=True))


def columns_holding(word):
    """Every `table.column`, whether it is a model's or not."""
    return {
        f"{table}.{column}"
        for table, row in all_rows()
        for column, value in row.items()
        if word in fold(_as_text(value))
    }


def caches_hold(word):
    """Walks all that the per-person caches can reach."""
    seen, pending = set(), [cache._entries for cache in caching._caches]
    while pending:
        value = pending.pop()
        if id(value) in seen or isinstance(value, type | types.ModuleType | types.FunctionType | np.ndarray):
            continue
        seen.add(id(value))
        if isinstance(value, str) and word in fold(value):
            return True
        pending += [*value, *value.values()] if isinstance(value, dict) else gc.get_referents(value)
    return False
