"""Checks on what comes in, the same for every door and both databases."""

import json
import re
from collections.abc import Collection
from datetime import UTC, datetime, timedelta
from typing import Any

from django.utils.translation import gettext as _

from companions.errors import Invalid
from companions.language.characters import UNSTORABLE

SLUG = re.compile(r"[A-Za-z0-9_-]{1,64}")
EARLIEST, LATEST = datetime(1900, 1, 1, tzinfo=UTC), datetime(2200, 1, 1, tzinfo=UTC)
WIDEST_OFFSET = timedelta(hours=15, minutes=59)  # PostgreSQL's
MAX_DEPTH = 32
MAX_ID = 255
MAX_METADATA = 16_000


def check_text(field: str, text: str, *, limit: int, required: bool = True) -> str:
    if required and not text:
        raise Invalid(field, _("This must not be empty."))
    if len(text) > limit:
        raise Invalid(field, _("This is longer than %(limit)s characters.") % {"limit": limit})
    if UNSTORABLE.search(text):
        raise Invalid(field, _("This holds a NUL or a lone surrogate, which cannot be stored."))
    return text


def check_choice(field: str, value: str, choices: Collection[str]) -> str:
    if value not in choices:
        raise Invalid(field, _("Choose one of: %(names)s.") % {"names": ", ".join(choices)})
    return value


def check_id(field: str, identifier: str) -> str:
    return check_text(field, identifier, limit=MAX_ID)


def check_slug(field: str, slug: str) -> str:
    if not SLUG.fullmatch(slug):
        raise Invalid(field, _("Use 1 to 64 letters, digits, hyphens or underscores."))
    return slug


def check_time(field: str, moment: datetime) -> datetime:
    if moment.tzinfo is None:
        raise Invalid(field, _("Give the time with its offset, such as 2026-03-09T16:10:00+01:00."))
    if abs(moment.utcoffset() or timedelta()) > WIDEST_OFFSET:
        raise Invalid(field, _("No time zone has this offset."))
    if not EARLIEST <= moment < LATEST:
        raise Invalid(field, _("The year must be between 1900 and 2199."))
    return moment


def check_metadata(field: str, metadata: dict[str, Any] | None) -> None:
    if metadata is None:
        return
    level: list[Any] = [metadata]
    for _depth in range(MAX_DEPTH):
        nested = (one.values() if isinstance(one, dict) else one for one in level if isinstance(one, dict | list))
        level = [value for values in nested for value in values]
    if level:
        raise Invalid(field, _("This is nested too deeply."))
    try:
        written = json.dumps(metadata, ensure_ascii=False, allow_nan=False)
    except ValueError:
        raise Invalid(field, _("This is not plain JSON.")) from None
    check_text(field, written.replace("\\\\", "//").replace("\\u0000", "\x00"), limit=MAX_METADATA)
