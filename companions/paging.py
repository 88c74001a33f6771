"""Paging by cursor: the cost of a page does not depend on how far in it is, and new rows shift nothing."""

import base64
import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Generic, TypeVar

from django.core.exceptions import ValidationError
from django.db.models import Model, Q, QuerySet
from django.utils.translation import gettext as _

from companions.accounts.validation import check_time
from companions.errors import Invalid
from companions.language.characters import UNSTORABLE

M = TypeVar("M", bound=Model)


@dataclass(frozen=True)
class Page(Generic[M]):
    items: list[M]
    next: str | None


def paginate(rows: QuerySet[M], order: Sequence[str], *, cursor: str | None, limit: int) -> Page[M]:
    """`order` names the model's own fields, all in one direction, and together they must be unique."""
    fields: list[Any] = [rows.model._meta.get_field(name.lstrip("-")) for name in order]
    if cursor:
        beyond = "lt" if order[0].startswith("-") else "gt"
        last = dict(zip((field.attname for field in fields), _read(cursor, fields), strict=True))
        after, equal = Q(), Q()
        for name, value in last.items():
            after |= equal & Q(**{f"{name}__{beyond}": value})
            equal &= Q(**{name: value})
        # The first bound is redundant, and lets the database start its index scan there.
        rows = rows.filter(Q(**{f"{fields[0].attname}__{beyond}e": last[fields[0].attname]}), after)
    items = list(rows.order_by(*order)[: limit + 1])
    if len(items) <= limit:
        return Page(items, None)
    values = [field.value_to_string(items[limit - 1]) for field in fields]
    return Page(items[:limit], base64.urlsafe_b64encode(json.dumps(values).encode()).decode().rstrip("="))


def _read(cursor: str, fields: Sequence[Any]) -> list[Any]:
    try:
        written = json.loads(base64.urlsafe_b64decode(cursor + "=="))
        values = []
        for field, text in zip(fields, written, strict=True):
            plain = field.target_field if field.is_relation else field
            if UNSTORABLE.search(text) or (value := plain.to_python(text)) is None:
                raise ValueError
            plain.run_validators(value)
            values.append(check_time("cursor", value) if isinstance(value, datetime) else value)
    except (ValueError, TypeError, RecursionError, ValidationError, Invalid):
        raise Invalid("cursor", _("This is not a cursor of this list. Start again from the first page.")) from None
    return values
