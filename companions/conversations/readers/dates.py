"""Dates as exports, people and spreadsheets spell them."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any

from dateutil import parser

from .items import DateOrder, Options
from .problems import Question, Unreadable, gettext_noop, shown
from .words import FILLERS, MONTHS, fold

DATE_ORDERS = ("day-first", "month-first")

_SPREADSHEET_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?(?:e\+?\d+)?")
_DAY_AND_MONTH = re.compile(r"(?<![\d/.:-])(\d\d?) ?([/. -]) ?(\d\d?)[/., -]+\d{2,4}(?![\d:])")
# What dateutil would refuse or misread. It takes "GMT+1" for an hour behind, and "mar" in "mar 5 nov" is a Tuesday.
_NOISE = re.compile(rf"\(.*\)|[@_]|[^ -~]|(?:gmt|utc)(?= ?[+-])|^mar\b(?=.*\b(?:{'|'.join(MONTHS)})\b)")
_HALF_DAY = re.compile(r"(?<![a-z])([ap])\.? ?m\b\.?")
_IN_UNITS = re.compile(r"(\d)h ?(\d\d?)(?:m ?(\d\d?)s(?: ?(\d{1,3})ms)?|m)?")


class _Words(parser.parserinfo):
    JUMP = [*" .,;-/'", *(FILLERS - MONTHS.keys())]
    MONTHS = [tuple(name for name in MONTHS if MONTHS[name] == month) for month in range(1, 13)]
    AMPM = [("am",), ("pm",)]
    UTCZONE = ["utc", "gmt", "z"]
    WEEKDAYS = PERTAIN = HMS = list[Any]()

    def convertyear(self, year: int, century_specified: bool = False) -> int:
        return year if year > 99 or century_specified else year + (2000 if year < 70 else 1900)


_PARSER = parser.parser(_Words())


class Clock:
    """Reads the dates of one file, whose order of day and month is the same throughout."""

    def __init__(self, options: Options, find_order: Callable[[], DateOrder | None] = lambda: None) -> None:
        self._options = options
        self._order = options.date_order
        self._find_order = find_order

    def parse(self, value: object, line: int) -> datetime | None:
        """As written: in UTC if it states a zone, else naive. None if it is missing or no date."""
        if isinstance(value, bool) or not isinstance(value, str | int | float) or len(str(value)) > 100:
            return None
        try:
            text = " ".join(fold(str(value)).split())
            moment = _from_number(text) if _NUMBER.fullmatch(text) else self._from_text(text, line)
            if moment is None or not 1900 <= moment.year <= 9000:
                return None
            return moment.astimezone(UTC) if moment.tzinfo else moment
        except (ValueError, ArithmeticError, OSError):
            return None

    def absolute(self, moment: datetime | None) -> datetime | None:
        if moment is None or moment.tzinfo:
            return moment
        return moment.replace(tzinfo=self._options.zone).astimezone(UTC)

    def read(self, value: object, line: int) -> datetime | None:
        return self.absolute(self.parse(value, line))

    def _from_text(self, text: str, line: int) -> datetime | None:
        try:
            return datetime.fromisoformat(text.upper())
        except ValueError:
            pass
        spelt = _HALF_DAY.sub(r"\1m", _NOISE.sub(" ", text))
        spelt = _IN_UNITS.sub(lambda at: f"{at[1]}:{at[2]}:{at[3] or 0:0>2}.{at[4] or 0:0>3}", spelt)
        numbers = _DAY_AND_MONTH.search(spelt)
        day_first = numbers is not None and (
            numbers[2] == "." or self._order_of(int(numbers[1]), int(numbers[3]), text, line) == "day-first"
        )
        # A date with no year falls in the default's, and is refused for that.
        return _PARSER.parse(spelt, datetime.min, dayfirst=day_first)  # noqa: DTZ901

    def _order_of(self, first: int, second: int, value: str, line: int) -> DateOrder:
        if first > 12 or first == second:
            return "day-first"
        if second > 12:
            return "month-first"
        self._order = self._order or self._find_order()
        if self._order is None:
            raise Question(
                gettext_noop(
                    "The date “%(value)s” at line %(line)s could have the day or the month first. "
                    "Set the “date_order” option to day-first or month-first."
                ),
                "date_order",
                DATE_ORDERS,
                value=shown(value),
                line=line,
            )
        return self._order


class OrderProbe(Clock):
    """Stands in for the clock on a reading that only looks for a date such as 31/01, which settles the order."""

    found: DateOrder | None = None

    def _order_of(self, first: int, second: int, value: str, line: int) -> DateOrder:
        if (first > 12) != (second > 12):
            self.found = self.found or ("day-first" if first > 12 else "month-first")
        return "month-first" if second > 12 else "day-first"


def _from_number(text: str) -> datetime | None:
    number = float(text.replace(",", "."))
    if 20_000 < number < 80_000:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    if re.fullmatch(r"(19|20)\d{6}(\d{6})?", text):
        return datetime.strptime(text.ljust(14, "0"), "%Y%m%d%H%M%S")  # noqa: DTZ007
    if number < 1e8:
        return None
    # Seconds, or else milli-, micro- or nanoseconds: their ranges do not overlap in any plausible year.
    for unit in (1, 1e3, 1e6, 1e9):
        if number < 1e11 * unit:
            return datetime.fromtimestamp(number / unit, UTC)
    return None


def not_a_date(value: str, line: int) -> Unreadable:
    message = gettext_noop("“%(value)s” at line %(line)s is not a date. Write it like 2026-01-31 18:30.")
    return Unreadable(message, value=shown(value), line=line)
