"""Rules for the smallest phrases: one year, month, day, holiday or time of day. Each is a `piece`."""

from dataclasses import replace
from datetime import timedelta
from typing import NamedTuple

from . import periods
from .parser import Grammar, Setting
from .periods import Certainty, Period, fixed
from .tokens import Named, Numeral
from .units import holding, lasting, on_date, shift
from .windows import Window

GRAMMAR = Grammar()
rule = GRAMMAR.rule
FRAGMENT, CUED, SURE = Certainty


def _certainty(name: Named) -> Certainty:
    return CUED if name.ambiguous else SURE


def _full_year(setting: Setting, year: int) -> int:
    """Two digits name a year up to twenty ahead, or else in the past."""
    return year if year >= 100 else setting.now.year + 20 - (setting.now.year + 20 - year) % 100


@rule("piece", "Cycle")
def _as_is(_: Setting, period: Period) -> Period:
    return period


@rule("year", "Number")
def _year(_: Setting, number: Numeral) -> int | None:
    return number.value if 1500 <= number.value < 2200 else None


@rule("year", "Number Number")
def _spoken_year(_: Setting, century: Numeral, rest: Numeral) -> int | None:
    spelled = not century.digits and not rest.digits
    return century.value * 100 + rest.value if spelled and century.value in (19, 20) and 9 < rest.value < 100 else None


@rule("year", "Shortyear")
def _short_year(setting: Setting, year: int) -> int:
    return _full_year(setting, year)


@rule("piece", "Year")
def _bare_year(setting: Setting, year: int) -> Period:
    return periods.year_numbered(setting.now, year, CUED if 1900 <= year < 2100 else FRAGMENT)


@rule("piece", "Unit of? Year")
def _named_year(setting: Setting, unit: str, year: int) -> Period | None:
    return periods.year_numbered(setting.now, year) if unit == "year" else None


@rule("piece", "Number plural", "decadeof Number")
def _decade_numbered(setting: Setting, number: Numeral) -> Period | None:
    if number.value % 10 or not (20 <= number.value < 100 or 1500 <= number.value < 2200):
        return None
    this_year = setting.now.year
    start = number.value if number.value > 99 else this_year - (this_year - number.value) % 100
    return fixed(lambda: lasting(on_date(setting.now, start, 1, 1), "decade"), "decade", CUED)


@rule("piece", "Decade")
def _decade(setting: Setting, start: str) -> Period | None:
    return _decade_numbered(setting, Numeral(int(start)))


@rule("cycle", "Month")
def _month(_: Setting, month: Named) -> Period:
    return periods.months_from(int(month.value), "month", _certainty(month))


@rule("cycle", "Unit of? Month")
def _month_of(setting: Setting, unit: str, month: Named) -> Period | None:
    return _month(setting, month).sure() if unit == "month" else None


@rule("cycle", "Season")
def _season(_: Setting, month: str) -> Period:
    return periods.months_from(int(month), "season", CUED)


@rule("piece", "Ordinal Unit")
def _nth_of_year(_: Setting, number: int, unit: str) -> Period | None:
    length = {"quarter": 3, "half": 6}.get(unit)
    if not length or not 1 <= number <= 12 // length:
        return None
    return periods.months_from((number - 1) * length + 1, unit, CUED)


@rule("piece", "Letter Number", "Unit Number")
def _numbered_in_year(setting: Setting, unit: str, number: Numeral) -> Period | None:
    if unit == "week" and number.digits and 1 <= number.value <= 53:
        return replace(periods.week_numbered(number.value), certainty=CUED)
    return _nth_of_year(setting, number.value, unit) if number.digits else None


@rule("cycle", "Weekday")
def _weekday(_: Setting, weekday: Named) -> Period:
    return periods.day_of_week(int(weekday.value), _certainty(weekday))


@rule("cycle", "weekend")
def _weekend(_: Setting) -> Period:
    return periods.weekend()


@rule("cycle", "Holiday")
def _holiday(_: Setting, holiday: Named) -> Period:
    kind, *rest = holiday.value.split()
    numbers = [int(number) for number in rest]
    if kind == "date":
        period = periods.day_of_year(numbers[0], numbers[1])
    elif kind == "weekday":
        period = periods.nth_weekday(numbers[1], numbers[2], periods.months_from(numbers[0], "month"))
    else:
        period = periods.from_easter(numbers[0])
    if kind == "easterweek":
        period = period.then(lambda day: holding(day.start, "week"), "week")
    return replace(period, certainty=_certainty(holiday))


@rule("daynumber", "Number")
def _cardinal_day(_: Setting, number: Numeral) -> int | None:
    return number.value if 1 <= number.value <= 31 and len(number.digits) <= 2 else None


@rule("daynumber", "Ordinal")
def _ordinal_day(_: Setting, number: int) -> int | None:
    return number if 1 <= number <= 31 else None


@rule("piece", "daycue Daynumber end")
def _announced_day(_: Setting, day: int) -> Period:
    return periods.day_of_month(day)


@rule("piece", "Ordinal end")
def _closed_day(_: Setting, day: int) -> Period | None:
    return periods.day_of_month(day, CUED) if 1 <= day <= 31 else None


@rule("piece", "daycue? Daynumber")
def _day(_: Setting, day: int) -> Period:
    return periods.day_of_month(day, FRAGMENT)


@rule("piece", "Ordinal Unit")
def _nth_day(setting: Setting, day: int, unit: str) -> Period | None:
    return _day(setting, day) if unit == "day" and 1 <= day <= 31 else None


@rule("piece", "Weekday the? Daynumber end")
def _weekday_and_day(setting: Setting, weekday: Named, day: int) -> Period | None:
    return None if weekday.ambiguous else periods.inside(_weekday(setting, weekday), periods.day_of_month(day))


@rule("piece", "Number of? Month of? Year")
def _any_day_in_month(setting: Setting, day: Numeral, month: Named, year: int) -> Period | None:
    """So that "32 May 2023" is refused, and not taken for May."""
    return _date(setting, year, int(month.value), day.value) if len(day.digits) == 2 and day.value > 31 else None


@rule("piece", "Month Number|Ordinal Year")
def _month_then_any_day(setting: Setting, month: Named, day: Numeral | int, year: int) -> Period | None:
    return _any_day_in_month(setting, day if isinstance(day, Numeral) else Numeral(day, str(day)), month, year)


@rule("piece", "Daynumber dash Month dash Number")
def _dashed_date(setting: Setting, day: int, month: Named, year: Numeral) -> Period | None:
    return _date(setting, _full_year(setting, year.value), int(month.value), day) if len(year.digits) == 2 else None


def _date(setting: Setting, year: int, month: int, day: int) -> Period:
    return fixed(lambda: lasting(on_date(setting.now, year, month, day), "day"), "day")


@rule("piece", "Numeric")
def _numeric_date(setting: Setting, parts: tuple[str, str, str, str | None]) -> Period | None:
    first, mark, second, third = parts
    one, two = int(first), int(second)
    month, day = (one, two) if setting.month_first else (two, one)
    if month > 12 >= day:
        month, day = day, month
    possible = 1 <= month <= 12 and 1 <= day <= 31
    if third is None:
        year, month_number = max(one, two), min(one, two)
        if 1900 <= year < 2100 and 1 <= month_number <= 12 and mark != ".":
            return periods.inside(periods.months_from(month_number, "month"), periods.year_numbered(setting.now, year))
        certainty = CUED if mark == "/" else FRAGMENT
        return periods.day_of_year(month, day, certainty) if possible and mark != "-" else None
    if len(first) == 4:
        if not (1500 <= one < 2200 and len(second) <= 2 and len(third) <= 2):
            return None
        return None if mark == "." and not 1 <= two <= 12 else _date(setting, one, two, int(third))
    if len(first) > 2 or len(second) > 2:
        return None
    if len(third) == 4 and 1000 <= int(third) < 3000:
        return _date(setting, int(third), month, day) if possible or mark != "." else None
    if len(third) == 2 and possible:
        date = _date(setting, _full_year(setting, int(third)), month, day)
        # 3.11.12 is a version.
        return date if mark != "." else replace(date, certainty=CUED) if len(first) == len(second) == 2 else None
    return None


@rule("piece", "Today")
def _today(setting: Setting, days: str) -> Period:
    return fixed(lambda: holding(shift(setting.now, "day", int(days)), "day"), "day")


@rule("piece", "Period")
def _current(setting: Setting, period: str) -> Period:
    return fixed(lambda: holding(setting.now, period), period)


@rule("cycle", "Part")
def _part(_: Setting, hours: str) -> Period:
    start, end = map(int, hours.split())
    return periods.hours_of_day(start, end, "part", FRAGMENT)


@rule("piece", "Night")
def _night(setting: Setting, days: Named) -> Period | None:
    return periods.inside(_part(setting, "18 30"), _today(setting, days.value))


class Time(NamedTuple):
    hour: int
    minute: int
    meridiem: str | None  # "24" for a time that needs none
    certainty: Certainty

    def hours(self) -> float:
        if self.meridiem in ("am", "pm") and self.hour <= 12:
            return self.hour % 12 + 12 * (self.meridiem == "pm") + self.minute / 60
        # "At 3" is seldom in the night.
        return self.hour + 12 * (self.meridiem is None and 1 <= self.hour <= 6) + self.minute / 60


@rule("time", "Digital oclock? Meridiem?")
def _digital(_: Setting, clock: tuple[str, int], meridiem: str | None) -> Time:
    hour, minute = clock
    return Time(int(hour), minute, meridiem or ("24" if len(hour) == 2 else None), SURE if meridiem else CUED)


@rule("time", "Pasthour? Number Oclock? Minutes? Meridiem?")
def _hour(
    _: Setting, before: str | None, hour: Numeral, oclock: str | None, after: str | None, meridiem: str | None
) -> Time | None:
    if hour.value > 24:
        return None
    certainty = SURE if meridiem else CUED if before or after or oclock is not None else FRAGMENT
    return Time(hour.value, int(before or after or 0), meridiem, certainty)


@rule("time", "Noon")
def _noon(_: Setting, hour: str) -> Time:
    return Time(int(hour), 0, "24", CUED)


def _clock(time: Time, certainty: Certainty) -> Period:
    return periods.hours_of_day(time.hours(), time.hours() + 1, "clock", certainty)


@rule("piece", "Time")
def _bare_time(_: Setting, time: Time) -> Period | None:
    """Only a time that cannot be a length or a count: not "2 heures"."""
    return _clock(time, time.certainty) if time.meridiem or time.minute else None


@rule("piece", "at Time")
def _at_time(_: Setting, time: Time) -> Period | None:
    return _clock(time, SURE) if time.certainty else None


@rule("piece", "at Time end")
def _at_number(_: Setting, time: Time) -> Period:
    return _clock(time, FRAGMENT)


@rule("piece", "at? Time link the? Part")
def _time_in_part(setting: Setting, time: Time, hours: str) -> Period | None:
    return periods.inside(_clock(time, SURE), _part(setting, hours))


@rule("piece", "from the? Time to|dash the? Time", "between the? Time and the? Time")
def _time_range(_: Setting, first: Time, last: Time) -> Period | None:
    if first.meridiem is None and last.meridiem in ("am", "pm"):
        first = first._replace(meridiem=last.meridiem)
        if first.hours() > last.hours():
            first = first._replace(meridiem="am" if last.meridiem == "pm" else "pm")
    start, end = first.hours(), last.hours()
    while end <= start:
        end += 12 if last.meridiem is None and last.hour <= 12 else 24
    certainty = SURE if first.certainty or last.certainty else FRAGMENT
    return periods.hours_of_day(start, end, "clock", certainty)


@rule("piece", "Time to|dash Time")
def _bare_time_range(setting: Setting, first: Time, last: Time) -> Period | None:
    return _time_range(setting, first, last) if last.meridiem and last.certainty else None


@rule("piece", "Todate")
def _to_date(setting: Setting, unit: str) -> Period:
    return fixed(lambda: Window(holding(setting.now, unit).start, setting.now + timedelta(seconds=1)), "span")
