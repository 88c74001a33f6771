"""Dates as exports, people and spreadsheets spell them."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta, timezone

from .items import DateOrder, Options
from .problems import Unreadable, gettext_noop, shown
from .words import FILLERS, MONTHS, fold

_SPREADSHEET_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?(?:e\+?\d+)?")
_TIME = re.compile(
    r"(?<!\d)(?P<hour>\d{1,2})(?::|h ?)(?P<minute>\d\d?)"
    r"(?:(?::|m ?)(?P<second>\d\d?)(?:[.,](?P<fraction>\d+)|s(?: ?(?P<milli>\d{1,3})ms)?)?|m)?"
    r" ?(?:(?P<half>[ap])\.? ?m\b\.?)?"
    r" ?(?P<zone>z\b|utc|gmt)? ?(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?(?![\d/.-]))?(?: ?\(.*\))?"
)
_TOKEN = re.compile(r"\d+|[a-z]+")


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
        except (ValueError, OverflowError, OSError):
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
        time = _TIME.search(text)
        day = self._day(text[: time.start()] + " " + text[time.end() :] if time else text, text, line)
        return _at_time(day, time) if day and time else day

    def _day(self, text: str, whole: str, line: int) -> datetime | None:
        tokens = _TOKEN.findall(text)
        numbers = [token for token in tokens if token.isdigit()]
        words = [token for token in tokens if not token.isdigit() and (token in MONTHS or token not in FILLERS)]
        if words:
            # Of "mar 5 nov", the first is a weekday.
            if len(numbers) != 2 or any(word not in MONTHS for word in words):
                return None
            year, day = numbers if len(numbers[0]) == 4 else numbers[::-1]
            month = str(MONTHS[words[-1]])
        elif len(numbers) != 3:
            return None
        elif len(numbers[0]) == 4:
            year, month, day = numbers
        else:
            day, month, year = numbers
            if "." not in text and self._order_of(int(day), int(month), whole, line) == "month-first":
                day, month = month, day
        century = 0 if len(year) > 2 else 2000 if int(year) < 70 else 1900
        return datetime(int(year) + century, int(month), int(day))  # noqa: DTZ001

    def _order_of(self, first: int, second: int, value: str, line: int) -> DateOrder:
        if first > 12 or first == second:
            return "day-first"
        if second > 12:
            return "month-first"
        self._order = self._order or self._find_order()
        if self._order is None:
            raise Unreadable(
                gettext_noop(
                    "The date “%(value)s” at line %(line)s could have the day or the month first. "
                    "Set the “date_order” option to day-first or month-first."
                ),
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


def _at_time(day: datetime, time: re.Match[str]) -> datetime:
    hour = int(time["hour"])
    if time["half"]:
        hour = hour % 12 + (12 if time["half"] == "p" else 0)
    micro = int(time["milli"]) * 1000 if time["milli"] else int((time["fraction"] or "")[:6].ljust(6, "0"))
    zone = UTC if time["zone"] else None
    if time["sign"]:
        offset = timedelta(hours=int(time["hours"]), minutes=int(time["minutes"] or 0))
        zone = timezone(-offset if time["sign"] == "-" else offset)
    second = int(time["second"] or 0)
    return day.replace(hour=hour, minute=int(time["minute"]), second=second, microsecond=micro, tzinfo=zone)
