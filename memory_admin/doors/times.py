"""Times as mem0's clients and models write them, which is less strictly than REST has it."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, tzinfo
from typing import Any

from companions.accounts.validation import check_time
from companions.errors import Invalid


def read_time(name: str, value: Any, zone: tzinfo = UTC) -> datetime:
    """Unix time or ISO 8601, which is in `zone` unless it says otherwise."""
    with suppress(ValueError, OverflowError, OSError):
        if isinstance(value, int | float) and not isinstance(value, bool):
            return datetime.fromtimestamp(value, UTC)
        if isinstance(value, str):
            moment = datetime.fromisoformat(value)
            return moment if moment.tzinfo else moment.replace(tzinfo=zone)
    raise Invalid(name, "Give a Unix time, or a date or time in ISO 8601.")


def read_moment(name: str, value: Any, zone: tzinfo = UTC) -> datetime | None:
    """One that can be stored."""
    return None if value is None else check_time(name, read_time(name, value, zone))


def read_expiry(name: str, value: Any, zone: tzinfo = UTC) -> datetime | None:
    """A date alone is the last day on which the memory is told."""
    moment = read_moment(name, value, zone)
    return check_time(name, moment + timedelta(days=1)) if moment and _is_date(value) else moment


def read_day_or_moment(name: str, value: Any) -> date | datetime | None:
    """A Unix time may come as text."""
    is_unix = isinstance(value, str) and re.fullmatch(r"[0-9]{9,10}", value)
    moment = read_moment(name, int(value) if is_unix else value)
    return moment.date() if moment and not is_unix and _is_date(value) else moment


def _is_date(value: Any) -> bool:
    return isinstance(value, str) and len(value) <= len("2026-03-09")
