"""Rules that build on pieces: "last May", "4 May at noon", "two days before Easter", "from May to July", "since May".

A `point` is pieces that narrow each other, and a `phrase` is a point or a stretch between points.
"""

from dataclasses import replace
from datetime import timedelta

from . import periods
from .parser import Setting
from .periods import Duration, Period, finer, fixed
from .pieces import CUED, FRAGMENT, GRAMMAR, SURE, rule
from .tokens import Named, Numeral
from .units import DAYS, MONTHS, SECONDS, floor, holding, lasting, shift
from .windows import EARLIEST, LATEST, Window

__all__ = ["GRAMMAR"]

_MOST_PIECES = 6


@rule("piece", "Which Unit", "Unit Whichafter", "which Unit Whichafter")
def _which_unit(setting: Setting, one: str, other: str) -> Period | None:
    unit, steps = (one, int(other)) if one.isalpha() else (other, int(one))
    if unit in ("second", "minute"):
        return None
    if unit in ("hour", "fortnight") and steps:
        return _rolling(setting, str(steps), ((1, unit),))
    # "Last day" is more often of a job or a trip than yesterday.
    certainty = CUED if unit == "day" else SURE
    return fixed(lambda: holding(shift(setting.now, unit, steps), unit), unit, certainty)


@rule("piece", "Which Cycle")
def _which_cycle(setting: Setting, which: str, cycle: Period) -> Period:
    now, steps, every = setting.now, int(which), cycle.every or "year"

    def pick() -> Window:
        if every == "day" or (every == "week" and steps >= 0):
            return cycle.at(shift(now, every, steps))
        if steps == 0:
            begun = cycle.latest(now)
            return begun if begun.end > now else cycle.at(now)
        if steps > 0:
            first = cycle.find(now, 1, lambda window: window.start > now)
            return first if steps == 1 else cycle.soonest(first.end)
        last = cycle.find(now, -1, lambda window: window.end <= now)
        return last if steps == -1 else cycle.latest(last.start - timedelta(days=1))

    return fixed(pick, cycle.grain)


@rule("piece", "which? Cycle Whichafter")
def _cycle_which(setting: Setting, cycle: Period, which: str) -> Period:
    return _which_cycle(setting, which, cycle)


@rule("piece", "Daynumber of? Month Whichafter")
def _date_which(setting: Setting, day: int, month: Named, which: str) -> Period:
    return _which_cycle(setting, which, periods.day_of_year(int(month.value), day))


@rule("count", "Number")
def _count(_: Setting, number: Numeral) -> float:
    return number.value


@rule("count", "Decimal")
def _decimal(_: Setting, count: float) -> float:
    return count


for _word, _value in (("a", 1), ("pair", 2), ("halfa", 0.5)):
    rule("count", _word)(lambda _, value=_value: value)


@rule("term", "Count Andhalf? Unit|Units Andhalf?")
def _term(_: Setting, count: float, half: str | None, unit: str, half_after: str | None) -> Duration:
    return ((count + 0.5 * (half is not None or half_after is not None), unit),)


@rule("duration", "about? Term")
def _one_term(_: Setting, term: Duration) -> Duration:
    return term


@rule("duration", "Term and? Duration")
def _more_terms(_: Setting, term: Duration, rest: Duration) -> Duration | None:
    return term + rest if all(unit != term[0][1] for _count, unit in rest) else None


@rule("piece", "Toward Duration")
def _toward(setting: Setting, sign: str, duration: Duration) -> Period:
    return periods.offset(lambda: setting.now, duration, int(sign))


@rule("piece", "Duration Away")
def _away(setting: Setting, duration: Duration, sign: str) -> Period:
    return _toward(setting, sign, duration)


@rule("piece", "Toward few Units")
def _toward_few(setting: Setting, sign: str, unit: str) -> Period:
    def window() -> Window:
        near, far = (holding(shift(setting.now, unit, int(sign) * count), unit) for count in (1, 6))
        return Window(min(near.start, far.start), max(near.end, far.end))

    return fixed(window, "span")


@rule("piece", "few Units Away")
def _few_away(setting: Setting, unit: str, sign: str) -> Period:
    return _toward_few(setting, sign, unit)


@rule("piece", "Which|Rolling Duration")
def _rolling(setting: Setting, which: str, duration: Duration) -> Period:
    now = setting.now

    def window() -> Window:
        if int(which) > 0:
            return Window(now, periods.moved(now, duration, 1))
        return Window(periods.moved(now, duration, -1), now)

    return fixed(window, "span")


@rule("piece", "Duration Whichafter")
def _rolling_after(setting: Setting, duration: Duration, which: str) -> Period | None:
    return _rolling(setting, which, duration) if duration[0][0] > 1 else None


@rule("piece", "Count Which Units")
def _rolling_between(setting: Setting, count: float, which: str, unit: str) -> Period:
    return _rolling(setting, which, ((count, unit),))


@rule("piece", "Which|Rolling few? Units")
def _rolling_few(setting: Setting, which: str, unit: str) -> Period:
    return _rolling(setting, which, ((7 if unit == "day" else 4, unit),))


@rule("piece", "recent Units")
def _recent(setting: Setting, unit: str) -> Period:
    return replace(_rolling_few(setting, "-1", unit), certainty=CUED)


@rule("phrase", "the? Rolling Unit")
def _rolling_one(setting: Setting, which: str, unit: str) -> Period | None:
    return None if unit == "second" else _rolling(setting, which, ((1, unit),))


@rule("phrase", "lasting Duration")
def _for_the_past(setting: Setting, duration: Duration) -> Period:
    return _rolling(setting, "-1", duration)


@rule("phrase", "within Duration")
def _within(setting: Setting, duration: Duration) -> Period:
    return _rolling(setting, "1", duration)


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


@rule("piece", "Nth weekend of Outer")
def _nth_weekend(setting: Setting, number: int, outer: Period) -> Period | None:
    return _nth_unit(setting, number, "weekend", outer) if finer("week", outer.grain) else None


@rule("piece", "Nth Weekday of Outer")
def _nth_weekday(_: Setting, number: int, weekday: Named, outer: Period) -> Period | None:
    return periods.nth_weekday(number, int(weekday.value), outer) if finer("week", outer.grain) else None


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
    if outer.grain == "clock" or (outer.grain == "day" and outer.every == "month"):
        return None
    period = periods.portion(which, outer)
    return replace(period, certainty=FRAGMENT) if outer.certainty is FRAGMENT else period


@rule("piece", "rest of Outer")
def _rest(setting: Setting, outer: Period) -> Period:
    def window() -> Window:
        whole = outer.soonest(setting.now)
        return Window(max(whole.start, floor(setting.now, "day")), whole.end) if whole.end > setting.now else whole

    return fixed(window, "span")


@rule("piece", "Unit of Point")
def _unit_holding(_: Setting, unit: str, point: Period) -> Period | None:
    fits = unit == "week" and point.grain == "day" and point.certainty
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
        return periods.offset(lambda: origin().end - timedelta(days=1), duration, 1)
    return periods.offset(lambda: origin().start, duration, int(side))


@rule("piece", "Unit Side Point")
def _unit_beside(_: Setting, unit: str, side: str, point: Period) -> Period | None:
    if not point.certainty or (unit not in DAYS and unit not in MONTHS):
        return None
    grain = unit if unit in ("day", point.grain) else "span"
    return point.then(lambda at: lasting(at.end if int(side) > 0 else shift(at.start, unit, -1), unit), grain)


@rule("piece", "Cycle Side Point")
def _cycle_beside(_: Setting, cycle: Period, side: str, point: Period) -> Period | None:
    if not point.certainty or finer(point.grain, "day") or cycle.every == "year":
        return None

    def pick(at: Window) -> Window:
        if int(side) > 0:
            return cycle.find(at.end, 1, lambda window: window.start >= at.end)
        return cycle.find(at.start, -1, lambda window: window.start < at.start)

    return point.then(pick, cycle.grain)


@rule("pieces", "Piece")
def _one_piece(_: Setting, piece: Period) -> tuple[Period, ...]:
    return (piece,)


@rule("pieces", "Piece link? the? Pieces")
def _more_pieces(_: Setting, piece: Period, rest: tuple[Period, ...]) -> tuple[Period, ...] | None:
    shape = piece.grain, piece.every
    if len(rest) >= _MOST_PIECES or any((other.grain, other.every) == shape for other in rest):
        return None
    return piece, *rest


@rule("point", "the? Pieces")
def _point(_: Setting, pieces: tuple[Period, ...]) -> Period | None:
    period = periods.nested(pieces)
    if period and len(pieces) > 1 and all(piece.certainty is FRAGMENT for piece in pieces):
        return replace(period, certainty=FRAGMENT)
    return period


@rule("phrase", "from Point to|dash Point|Present", "between Point and|dash|to Point|Present")
def _range(_: Setting, first: Period, last: Period) -> Period | None:
    if not (first.certainty or last.certainty) or finer(first.grain, "day") != finer(last.grain, "day"):
        return None
    for bare, other in ((first, last), (last, first)):
        if bare.certainty is FRAGMENT and bare.grain != other.grain:
            return None
    return periods.through(first, last)


@rule("present", "the? now")
def _present(setting: Setting) -> Period:
    return fixed(lambda: holding(setting.now, "day"), "day")


@rule("phrase", "Point to|dash Point")
def _bare_range(setting: Setting, first: Period, last: Period) -> Period | None:
    period = _range(setting, first, last) if first.grain == last.grain else None
    return period and replace(period, certainty=SURE if SURE in (first.certainty, last.certainty) else CUED)


@rule("days", "from? the? Daynumber to|dash the? Daynumber", "between the? Daynumber and|dash the? Daynumber")
def _days(_: Setting, first: int, last: int) -> Period | None:
    return periods.through(periods.day_of_month(first), periods.day_of_month(last)) if first < last else None


@rule("phrase", "Days of? Point")
def _days_in(_: Setting, days: Period, month: Period) -> Period | None:
    return periods.inside(days, month)


@rule("phrase", "from|between? Month Days of? Year?")
def _month_days(setting: Setting, month: Named, days: Period, year: int | None) -> Period | None:
    in_year = (periods.year_numbered(setting.now, year),) if year else ()
    return periods.nested((days, periods.months_from(int(month.value), "month"), *in_year))


@rule("phrase", "between Month Daynumber and Daynumber of? Year?")
def _between_month_days(setting: Setting, month: Named, first: int, last: int, year: int | None) -> Period | None:
    days = _days(setting, first, last)
    return days and _month_days(setting, month, days, year)


@rule("phrase", "Point")
def _whole_point(_: Setting, point: Period) -> Period:
    return point


@rule("openphrase", "Open Point")
def _open(setting: Setting, side: str, point: Period) -> Period | None:
    def window() -> Window:
        at = setting.settle(point)
        instant = point.grain == "clock"
        if side in ("before", "until"):
            # "Before noon" is about that day.
            start = floor(at.start - timedelta(seconds=1), "day") if instant and point.every else EARLIEST
            return Window(start, at.start if side == "before" or instant else at.end)
        start = at.start if side == "since" or instant else at.end
        return Window(start, setting.now if start < setting.now else LATEST)

    return fixed(window, "span") if point.certainty else None


@rule("openphrase", "from? Point onwards")
def _onwards(setting: Setting, point: Period) -> Period | None:
    return _open(setting, "since", point)
