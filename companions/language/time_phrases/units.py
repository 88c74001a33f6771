"""Calendar arithmetic in a person's zone. Days and longer follow the wall clock; hours and shorter really elapse."""

from calendar import monthrange
from datetime import MAXYEAR, MINYEAR, UTC, date, datetime, timedelta

from .windows import TimePhraseError, Window

SECONDS = {"second": 1, "minute": 60, "hour": 3600}
DAYS = {"day": 1, "week": 7, "fortnight": 14}
MONTHS = {"month": 1, "quarter": 3, "half": 6, "year": 12, "decade": 120}


def shift(moment: datetime, unit: str, count: float) -> datetime:
    if unit in SECONDS:
        return (moment.astimezone(UTC) + timedelta(seconds=count * SECONDS[unit])).astimezone(moment.tzinfo)
    if unit in DAYS:
        return moment + timedelta(days=count * DAYS[unit])
    months = count * MONTHS[unit]
    year, month = divmod(moment.year * 12 + moment.month - 1 + int(months), 12)
    if not MINYEAR <= year <= MAXYEAR:
        raise TimePhraseError("out_of_range")
    moved = moment.replace(year=year, month=month + 1, day=min(moment.day, monthrange(year, month + 1)[1]))
    return moved + timedelta(days=round(months % (1 if months > 0 else -1) * 30))


def floor(moment: datetime, unit: str) -> datetime:
    """The start of the `unit` that holds `moment`. Weeks start on Monday."""
    if unit in SECONDS:
        return shift(moment.replace(microsecond=0), "second", -((moment.minute * 60 + moment.second) % SECONDS[unit]))
    midnight = moment.replace(hour=0, minute=0, second=0, microsecond=0, fold=0)
    if unit in DAYS:
        return midnight - timedelta(days=0 if unit == "day" else moment.weekday())
    months = moment.year * 12 + moment.month - 1
    return shift(midnight.replace(day=1), "month", -(months % MONTHS[unit]))


def lasting(start: datetime, unit: str, count: float = 1) -> Window:
    return Window(start, shift(start, unit, count))


def holding(moment: datetime, unit: str) -> Window:
    return lasting(floor(moment, unit), unit)


def on_date(like: datetime, year: int, month: int, day: int) -> datetime:
    """Midnight on that date in the zone of `like`."""
    try:
        return datetime(year, month, day, tzinfo=like.tzinfo)
    except ValueError:
        raise TimePhraseError("impossible_date") from None


def weekday_from(moment: datetime, weekday: int) -> datetime:
    """The first such weekday on or after `moment`."""
    return moment + timedelta(days=(weekday - moment.weekday()) % 7)


def easter(year: int) -> date:
    """Western Easter Sunday, by the anonymous Gregorian computus."""
    golden, (century, rest) = year % 19, divmod(year, 100)
    moon = (19 * golden + century - century // 4 - (century - (century + 8) // 25 + 1) // 3 + 15) % 30
    sunday = (32 + 2 * (century % 4) + 2 * (rest // 4) - moon - rest % 4) % 7
    return date(year, 3, 22) + timedelta(days=moon + sunday - 7 * ((golden + 11 * moon + 22 * sunday) // 451))
