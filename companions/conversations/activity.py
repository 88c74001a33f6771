"""The log by calendar day, in the person's time zone. Documents are no part of what happened on a day."""

import calendar
import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from django.db.models import Count, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from companions.accounts.models import Person
from companions.conversations.models import Message
from companions.errors import Invalid

DAY = timedelta(days=1)


@dataclass(frozen=True)
class Month:
    """Months are named by their first day."""

    first: date
    lines: dict[date, int]  # the days that have any
    earlier: date | None  # the nearest months that have any
    later: date | None


def read_day(text: str) -> date:
    if day := _date(text):
        return day
    raise Invalid("day", _("Give a day such as 2026-03-09."))


def read_month(text: str) -> date:
    if first := _date(f"{text}-01"):
        return first
    raise Invalid("month", _("Give a month such as 2026-03."))


def _date(text: str) -> date | None:
    try:
        return date.fromisoformat(text) if re.fullmatch(r"[12]\d{3}-\d\d-\d\d", text) else None
    except ValueError:
        return None


def lines_of_day(person: Person, day: date) -> QuerySet[Message]:
    return _said(person).filter(_between(person, day, day))


def month_of(person: Person, day: date | None = None) -> Month:
    """The month that holds the day. By default, the latest in which anything was said."""
    said = _said(person)
    day = day or _first_month(person, said.order_by("-at")) or timezone.localdate(timezone=person.zone)
    days = [day.replace(day=number + 1) for number in range(calendar.monthrange(day.year, day.month)[1])]
    # Days are cut here, since PostgreSQL has time zone rules of its own, and lacks some of the names.
    counts = said.filter(_between(person, days[0], days[-1])).aggregate(
        **{f"day_{one.day}": Count("pk", filter=_between(person, one, one)) for one in days}
    )
    return Month(
        first=days[0],
        lines={one: lines for one in days if (lines := counts[f"day_{one.day}"])},
        earlier=_first_month(person, said.filter(at__lt=_start(person, days[0])).order_by("-at")),
        later=_first_month(person, said.filter(at__gte=_start(person, days[-1] + DAY)).order_by("at")),
    )


def _said(person: Person) -> QuerySet[Message]:
    return person.messages.exclude(kind=Message.Kind.DOCUMENT)


def _start(person: Person, day: date) -> datetime:
    return datetime.combine(day, time.min, person.zone)


def _between(person: Person, first: date, last: date) -> Q:
    return Q(at__gte=_start(person, first), at__lt=_start(person, last + DAY))


def _first_month(person: Person, lines: QuerySet[Message]) -> date | None:
    at = lines.values_list("at", flat=True).first()
    return at.astimezone(person.zone).date().replace(day=1) if at else None
