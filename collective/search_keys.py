"""Finding people by any part of their user id, or by an agent, without reading every row.

A roll-up carries a set of keys: each character of the id, each pair of neighbouring characters, and each agent.
Unlike trigrams, this needs no PostgreSQL extension, and works from the first character typed.
"""

from collections.abc import Collection
from typing import Any

from django.db import models
from django.db.models import Q

from companions.language.characters import fold


class KeysIndex(models.Index):
    """An inverted index over the keys of a JSON object. SQLite has none, and scans."""

    def create_sql(self, model: Any, schema_editor: Any, using: str = "", **kwargs: Any) -> Any:
        if schema_editor.connection.vendor != "postgresql":
            return ""
        statement: Any = super().create_sql(model, schema_editor, using=" USING gin", **kwargs)
        # Every search would have to read the list of pending entries.
        statement.parts["extra"] = " WITH (fastupdate = off)"
        return statement

    def remove_sql(self, model: Any, schema_editor: Any, **kwargs: Any) -> Any:
        if schema_editor.connection.vendor != "postgresql":
            return ""
        return super().remove_sql(model, schema_editor, **kwargs)


def keys_for(user_id: str, agent_ids: Collection[int]) -> dict[str, None]:
    folded = fold(user_id)
    return dict.fromkeys([*_pieces(folded, 1), *_pieces(folded, 2), *map(_agent, agent_ids)])


def id_holds(text: str) -> Q:
    """Whatever the case and the accents."""
    if not (folded := fold(text)):
        return Q(user_id=text)
    return Q(keys__has_keys=_pieces(folded, min(len(folded), 2)), folded_id__contains=folded)


def known_by(agent_ids: Collection[int]) -> Q:
    return Q(keys__has_any_keys=[_agent(pk) for pk in agent_ids]) if agent_ids else Q(pk__in=[])


def _pieces(text: str, size: int) -> list[str]:
    """In hex, since SQLite cannot quote every character in a JSON path."""
    return sorted({text[start : start + size].encode().hex() for start in range(len(text) - size + 1)})


def _agent(pk: int) -> str:
    return f"agent{pk}"
