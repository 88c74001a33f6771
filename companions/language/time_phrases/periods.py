"""What phrases mean, and how meanings combine.

"May", "the 4th" and "morning" each come round once in some unit (a year, a month, a day). Putting one inside another
gives "4 May", which still comes round every year, until a year, or the reader's leaning, settles which one is meant.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import IntEnum

from .units import MONTHS, SECONDS, easter, floor, holding, lasting, on_date, shift, weekday_from
from .windows import TimePhraseError, Window

# Finest first. A "clock" is a time of day, a "part" is a part of a day, and a "span" has no calendar shape.
GRAINS = (
    *("second", "minute", "clock", "hour", "part", "day", "weekend", "week", "fortnight", "span"),
    *("month", "season", "quarter", "half", "year", "decade"),
)
# Enough rounds to reach a 29 February, or a Friday the 31st.
_ROUNDS = 28


class Certainty(IntEnum):
    FRAGMENT = 0  # "4": a time only as part of a longer phrase
    CUED = 1  # "may", "2077": a time after a word such as "in"
    SURE = 2


FRAGMENT, CUED, SURE = Certainty


@dataclass(frozen=True, slots=True)
class Period:
    """`at(moment)` is the occurrence in the `every` that holds the moment; with no `every` there is only one."""

    at: Callable[[datetime], Window]
    grain: str
    every: str | None = None
    certainty: Certainty = SURE

    def sure(self) -> "Period":
        return replace(self, certainty=SURE)

    def occurrences(self, moment: datetime, step: int) -> Iterator[Window]:
        if self.every is None:
            yield self.at(moment)
            return
        for count in range(-1, _ROUNDS):
            try:
                yield self.at(shift(floor(moment, self.every), self.every, count * step))
            except TimePhraseError as error:
                if error.code != "impossible_date":
                    raise

    def find(self, moment: datetime, step: int, fits: Callable[[Window], bool]) -> Window:
        for window in self.occurrences(moment, step):
            if self.every is None or fits(window):
                return window
        raise TimePhraseError("impossible_date")

    def latest(self, moment: datetime) -> Window:
        """The last occurrence to have begun by `moment`."""
        return self.find(moment, -1, lambda window: window.start <= moment)

    def soonest(self, moment: datetime) -> Window:
        """The first occurrence that is not over at `moment`."""
        return self.find(moment, 1, lambda window: window.end > moment)

    def then(self, change: Callable[[Window], Window], grain: str) -> "Period":
        return Period(lambda moment: change(self.at(moment)), grain, self.every)


def fixed(window: Callable[[], Window], grain: str, certainty: Certainty = SURE) -> Period:
    """Lazy, so that only the reading that wins can raise."""
    return Period(lambda _: window(), grain, None, certainty)


def finer(grain: str, than: str) -> bool:
    return GRAINS.index(grain) < GRAINS.index(than)


def year_numbered(now: datetime, year: int, certainty: Certainty = SURE) -> Period:
    return fixed(lambda: lasting(on_date(now, year, 1, 1), "year"), "year", certainty)


def days_from(now: datetime, days: int) -> Period:
    return fixed(lambda: holding(shift(now, "day", days), "day"), "day")


def months_from(month: int, grain: str, certainty: Certainty = SURE) -> Period:
    """A month, season, quarter or half that starts with that month."""
    length = MONTHS.get(grain, 3)
    return Period(lambda at: lasting(on_date(at, at.year, month, 1), "month", length), grain, "year", certainty)


def day_of_month(day: int, certainty: Certainty = SURE) -> Period:
    return Period(lambda at: lasting(on_date(at, at.year, at.month, day), "day"), "day", "month", certainty)


def day_of_year(month: int, day: int, certainty: Certainty = SURE) -> Period:
    return Period(lambda at: lasting(on_date(at, at.year, month, day), "day"), "day", "year", certainty)


def day_of_week(weekday: int, certainty: Certainty = SURE) -> Period:
    return Period(lambda at: lasting(weekday_from(floor(at, "week"), weekday), "day"), "day", "week", certainty)


def weekend() -> Period:
    return Period(lambda at: lasting(weekday_from(floor(at, "week"), 5), "day", 2), "weekend", "week", CUED)


def hours_of_day(start: float, end: float, grain: str, certainty: Certainty) -> Period:
    def at(moment: datetime) -> Window:
        midnight = floor(moment, "day")
        return Window(midnight + timedelta(hours=start), midnight + timedelta(hours=end))

    return Period(at, grain, "day", certainty)


def week_numbered(number: int) -> Period:
    return nth(number, "week", Period(lambda at: holding(at, "year"), "year", "year"))


def from_easter(days: int) -> Period:
    def at(moment: datetime) -> Window:
        day = easter(moment.year) + timedelta(days=days)
        return lasting(on_date(moment, day.year, day.month, day.day), "day")

    return Period(at, "day", "year")


def nth_weekday(number: int, weekday: int, outer: Period) -> Period:
    """A negative `number` counts from the end."""

    def pick(window: Window) -> Window:
        first = weekday_from(window.start if number > 0 else window.end, weekday)
        start = shift(first, "week", number - (number > 0))
        if not window.start <= start < window.end:
            raise TimePhraseError("impossible_date")
        return lasting(start, "day")

    return outer.then(pick, "day")


def nth(number: int, unit: str, outer: Period, count: float = 1) -> Period:
    """The nth unit, or run of `count` units. A week belongs where its Thursday is, a weekend where its Saturday is."""
    if unit == "weekend":
        return nth_weekday(number, 5, outer).then(lambda day: lasting(day.start, "day", 2), unit)
    if unit == "week" and count == 1:
        return nth_weekday(number, 3, outer).then(lambda day: holding(day.start, unit), unit)

    def pick(window: Window) -> Window:
        start = shift(window.start if number > 0 else window.end, unit, (number - (number > 0)) * count)
        if not window.start <= start < window.end:
            raise TimePhraseError("impossible_date")
        return lasting(start, unit, count)

    return outer.then(pick, unit if count == 1 else "span")


def portion(which: str, outer: Period) -> Period:
    """The "early", "mid" or "late" stretch. They overlap, as people's ideas of them do."""
    index = ("early", "mid", "late").index(which)

    def pick(window: Window) -> Window:
        start, length = window.start, window.end - window.start
        if outer.grain in ("year", "decade"):
            quarter = MONTHS[outer.grain] / 4
            return lasting(shift(start, "month", index * quarter), "month", 2 * quarter)
        if outer.grain == "month":
            first, last = ((0, 15), (9, 20), (15, length.days))[index]
        elif outer.grain == "week":
            first, last = ((0, 3), (1, 5), (3, 7))[index]
        elif length.days > 2:
            first, last = length.days * index // 4, length.days * (index + 2) // 4
        else:
            return Window(start + length * index / 6, start + length * (index + 4) / 6)
        return Window(shift(start, "day", first), shift(start, "day", last))

    return outer.then(pick, "span" if finer("day", outer.grain) else "part")


def inside(inner: Period, outer: Period) -> Period | None:
    """Narrow `outer` to `inner`, if one fits in the other."""
    if inner.certainty is FRAGMENT and inner.grain == "day" and outer.grain != "month":
        return None
    if outer.certainty is FRAGMENT and (outer.grain == "day" or (inner.certainty is FRAGMENT and inner.grain == "day")):
        return None
    if inner.every == outer.grain:
        return outer.then(lambda window: inner.at(window.start), inner.grain)
    if inner.grain == "clock" and inner.every == "day" and outer.grain == "part":
        return outer.then(lambda part: _clock_in(inner.at(part.start), part), "clock")
    if inner.grain == outer.grain == "day" and inner.every == "week" and outer.every != "week":
        # A weekday beside a full date adds nothing, but "Friday the 13th" picks the month.
        if outer.every != "month":
            return outer.sure()
        return outer.then(lambda day: _same(day, inner.at(day.start)), "day")
    if inner.every == "week" and outer.grain == "weekend":
        return outer.then(lambda window: inner.at(window.start), inner.grain)
    return None


def _same(day: Window, other: Window) -> Window:
    if day != other:
        raise TimePhraseError("impossible_date")
    return day


def _clock_in(clock: Window, part: Window) -> Window:
    """Move a twelve-hour time to the half of the day that is nearest the part: "at 2" last night."""
    middle = part.start + (part.end - part.start) / 2
    moves = (timedelta(hours=hours) for hours in (0, 12, -12, 24))
    move = min(moves, key=lambda move: abs(clock.start + move - middle))
    return Window(clock.start + move, clock.end + move)


def nested(pieces: tuple[Period, ...]) -> Period | None:
    """One period from pieces in any order, such as "Friday", "May", "4", "2018" and "morning"."""

    def coarseness(piece: Period) -> tuple[int, int]:
        return GRAINS.index(piece.grain), GRAINS.index(piece.every) if piece.every else len(GRAINS)

    outer, *rest = sorted(pieces, key=coarseness, reverse=True)
    for piece in rest:
        narrowed = inside(piece, outer)
        if narrowed is None:
            return None
        outer = narrowed
    return outer


def through(first: Period, last: Period) -> Period:
    """From the start of one to the end of the other. The end that says less borrows from the one that says more."""

    def reach(period: Period) -> int:
        return GRAINS.index(period.every) if period.every else len(GRAINS)

    def join(start: Window, end: Window) -> Window:
        if end.start < start.start:
            start, end = end, start
        return Window(start.start, end.start if last.grain == "clock" and end.start > start.start else end.end)

    grain = "part" if finer(first.grain, "day") else "span"
    if reach(first) >= reach(last):
        return first.then(lambda start: join(start, last.soonest(start.start)), grain)
    return last.then(lambda end: join(first.latest(end.end - timedelta(seconds=1)), end), grain)


Duration = tuple[tuple[float, str], ...]


def moved(moment: datetime, duration: Duration, sign: int) -> datetime:
    for count, unit in duration:
        moment = shift(moment, unit, sign * count)
    return moment


def offset(origin: Callable[[], datetime], duration: Duration, sign: int, *, loose: bool) -> Period:
    """The time that far from `origin`, to the day, or if `loose` only as precisely as its finest unit."""
    count, unit = min(duration, key=lambda term: GRAINS.index(term[1]))
    if unit in SECONDS:
        slack = max(300.0, min(1800.0, count * SECONDS[unit] / 2))

        def around() -> Window:
            return lasting(shift(moved(origin(), duration, sign), "second", -slack), "second", 2 * slack)

        return fixed(around, "hour")
    grain = "day"
    if loose and unit in MONTHS:
        grain = "year" if unit in ("year", "decade") and count % 1 == 0 else "month"
    elif loose and unit != "day":
        grain = "week"
    return fixed(lambda: holding(moved(origin(), duration, sign), grain), grain)
