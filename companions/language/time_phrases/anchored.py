"""Rules for times counted from another: "early July", "the first Monday of May", "the week before Easter"."""

from dataclasses import replace
from datetime import timedelta

from . import periods
from .parser import Setting, rule
from .periods import FRAGMENT, Duration, Period, finer, fixed
from .tokens import Named
from .units import DAYS, MONTHS, SECONDS, floor, holding, lasting, shift
from .windows import Window


@rule("outer", "Point")
def _outer_point(_: Setting, point: Period) -> Period | None:
    return point if point.certainty or point.grain == "part" else None


@rule("outer", "the? Unit")
def _outer_unit(_: Setting, unit: str) -> Period | None:
    """The "month" of "the end of the month"."""
    return Period(lambda at: holding(at, unit), unit, unit) if unit in ("week", "month", "year") else None


@rule("nth", "Ordinal|Final")
def _position(_: Setting, number: int | str) -> int | None:
    return int(number) if 0 < abs(int(number)) < 367 else None


@rule("piece", "Nth Unit of Outer")
def _nth_unit(_: Setting, number: int, unit: str, outer: Period) -> Period | None:
    fits = unit not in SECONDS and unit != "fortnight" and finer(unit, outer.grain)
    return periods.nth(number, unit, outer) if fits else None


@rule("piece", "Ordinal of the Unit")
def _day_of_the_month(_: Setting, day: int, unit: str) -> Period | None:
    return periods.day_of_month(day) if unit == "month" and 1 <= day <= 31 else None


@rule("piece", "Nth weekend of Outer")
def _nth_weekend(setting: Setting, number: int, outer: Period) -> Period | None:
    return _nth_unit(setting, number, "weekend", outer) if finer("week", outer.grain) else None


@rule("piece", "Nth Weekday of Outer")
def _nth_weekday(_: Setting, number: int, weekday: Named, outer: Period) -> Period | None:
    return periods.nth_weekday(number, int(weekday.value), outer) if finer("week", outer.grain) else None


@rule("piece", "Ordinal Weekday end")
def _nth_weekday_of_month(setting: Setting, number: int, weekday: Named) -> Period | None:
    month = Period(lambda at: holding(at, "month"), "month", "month")
    return _nth_weekday(setting, number, weekday, month) if 1 <= number <= 5 and weekday.certainty else None


@rule("piece", "Nth Count? Units of Outer")
def _nth_units(_: Setting, number: int, count: float | None, unit: str, outer: Period) -> Period | None:
    count = count or (7 if unit == "day" else 3)
    return periods.nth(number, unit, outer, count) if abs(number) == 1 and finer(unit, outer.grain) else None


@rule("piece", "Count Nth Units of Outer")
def _units_nth(setting: Setting, count: float, number: int, unit: str, outer: Period) -> Period | None:
    return _nth_units(setting, number, count, unit, outer)


@rule("piece", "Nth half|halfmonth of Outer")
def _nth_half(_: Setting, number: int, outer: Period) -> Period | None:
    return periods.portion("early" if number == 1 else "late", outer) if number <= 2 else None


@rule("piece", "Portion of? Outer")
def _portion(_: Setting, which: str, outer: Period) -> Period | None:
    # "I was late yesterday" says nothing of the hour.
    if outer.grain in ("clock", "hour", "day"):
        return None
    period = periods.portion(which, outer)
    return replace(period, certainty=FRAGMENT) if outer.certainty is FRAGMENT else period


@rule("piece", "rest Outer")
def _rest(setting: Setting, outer: Period) -> Period | None:
    if not finer("day", outer.grain):
        return None

    def window() -> Window:
        whole = outer.soonest(setting.now)
        today = floor(setting.now, "day")
        return Window(today, whole.end) if whole.start < today < whole.end else whole

    return fixed(window, "span")


@rule("piece", "Unit of Point")
def _unit_holding(_: Setting, unit: str, point: Period) -> Period | None:
    fits = unit in ("week", "month") and point.grain == "day" and point.certainty
    return point.then(lambda day: holding(day.start, unit), unit) if fits else None


@rule("piece", "weekend of Point")
def _weekend_holding(_: Setting, point: Period) -> Period | None:
    fits = point.grain == "day" and point.certainty
    return point.then(lambda day: periods.weekend().at(day.start), "weekend") if fits else None


@rule("piece", "Duration Side Point")
def _offset_from(setting: Setting, duration: Duration, side: str, point: Period) -> Period | None:
    if not point.certainty:
        return None

    def origin() -> Window:
        return setting.settle(point)

    if int(side) > 0 and finer("day", point.grain):
        return periods.offset(lambda: origin().end - timedelta(days=1), duration, 1, loose=setting.spoken)
    return periods.offset(lambda: origin().start, duration, int(side), loose=setting.spoken)


@rule("piece", "Unit Side Point")
def _unit_beside(_: Setting, unit: str, side: str, point: Period) -> Period | None:
    if not point.certainty or (unit not in DAYS and unit not in MONTHS):
        return None
    grain = unit if unit in ("day", point.grain) else "span"
    return point.then(lambda at: lasting(at.end if int(side) > 0 else shift(at.start, unit, -1), unit), grain)


@rule("piece", "Eve of Point")
def _eve_of(_: Setting, days: str, point: Period) -> Period | None:
    fits = point.grain == "day" and point.certainty
    return point.then(lambda day: lasting(shift(day.start, "day", int(days)), "day"), "day") if fits else None


@rule("piece", "the Eve end")
def _eve(setting: Setting, days: str) -> Period:
    return periods.days_from(setting.now, int(days))


@rule("piece", "the Unit Side end")
def _unit_aside(setting: Setting, unit: str, side: str) -> Period | None:
    return _eve(setting, side) if unit == "day" else None


@rule("piece", "Cycle Side Point")
def _cycle_beside(_: Setting, cycle: Period, side: str, point: Period) -> Period | None:
    if not point.certainty or finer(point.grain, "day") or cycle.every == "year":
        return None

    def pick(at: Window) -> Window:
        if int(side) > 0:
            return cycle.find(at.end, 1, lambda window: window.start >= at.end)
        return cycle.find(at.start, -1, lambda window: window.start < at.start)

    return point.then(pick, cycle.grain)
