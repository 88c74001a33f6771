"""Rules for times counted from now: "last May", "two days ago", "the past three weeks"."""

from dataclasses import replace
from datetime import datetime, timedelta

from . import periods
from .parser import Setting, rule
from .periods import CUED, FRAGMENT, SURE, Duration, Period, fixed
from .tokens import Named, Numeral
from .units import holding, lasting, shift
from .windows import Window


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
def _which_cycle(setting: Setting, which: str, cycle: Period) -> Period | None:
    now, steps, every = setting.now, int(which), cycle.every or "year"
    if cycle.certainty is FRAGMENT and every != "day":
        return None

    def pick() -> Window:
        if steps == 0 and not setting.spoken and _may_look_back(cycle, now):
            return cycle.latest(now)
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


def _may_look_back(cycle: Period, now: datetime) -> bool:
    """Asked of a log, "this weekend", "this summer" and "cette nuit" are the ones that have begun."""
    return cycle.grain in ("weekend", "season") or (
        cycle.grain == "part" and cycle.at(now).end > holding(now, "day").end
    )


@rule("piece", "which? Cycle Whichafter")
def _cycle_which(setting: Setting, cycle: Period, which: str) -> Period | None:
    return _which_cycle(setting, which, cycle)


@rule("piece", "Daynumber of? Month Whichafter")
def _date_which(setting: Setting, day: int, month: Named, which: str) -> Period | None:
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
    # Nobody means one day by "two years ago".
    loose = setting.spoken or all(unit in ("year", "decade") for _count, unit in duration)
    return periods.offset(lambda: setting.now, duration, int(sign), loose=loose)


@rule("piece", "inlength Duration")
def _in_length(setting: Setting, duration: Duration) -> Period:
    return _toward(setting, "1", duration)


@rule("piece", "exactly Toward Duration", "Toward exactly Duration", "Toward Duration sameday|exactly")
def _exactly_toward(setting: Setting, sign: str, duration: Duration) -> Period:
    return periods.offset(lambda: setting.now, duration, int(sign), loose=False)


@rule("piece", "exactly Duration Away", "Duration Away sameday|exactly")
def _exactly_away(setting: Setting, duration: Duration, sign: str) -> Period:
    return _exactly_toward(setting, sign, duration)


@rule("piece", "Duration Away")
def _away(setting: Setting, duration: Duration, sign: str) -> Period:
    return _toward(setting, sign, duration)


@rule("piece", "Toward Count weekends|weekend")
def _weekends_toward(setting: Setting, sign: str, count: float) -> Period:
    def window() -> Window:
        nearest = periods.weekend().at(setting.now if int(sign) < 0 else shift(setting.now, "week", -1))
        return lasting(shift(nearest.start, "week", int(sign) * int(count)), "day", 2)

    return fixed(window, "weekend")


@rule("piece", "Count weekends|weekend Away")
def _weekends_away(setting: Setting, count: float, sign: str) -> Period:
    return _weekends_toward(setting, sign, count)


@rule("piece", "otherday")
def _other_day(setting: Setting) -> Period:
    return _rolling(setting, "-1", ((2, "week"),))


@rule("piece", "Toward few Units")
def _toward_few(setting: Setting, sign: str, unit: str) -> Period:
    def window() -> Window:
        near, far = (holding(shift(setting.now, unit, int(sign) * count), unit) for count in (1, 6))
        return Window(min(near.start, far.start), max(near.end, far.end))

    return fixed(window, "span")


@rule("piece", "few Units Away")
def _few_away(setting: Setting, unit: str, sign: str) -> Period:
    return _toward_few(setting, sign, unit)


@rule("way", "Which|Many|Rolling")
def _way(_: Setting, which: str) -> str | None:
    return which if int(which) else None


@rule("piece", "Way Duration")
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


@rule("piece", "Count Way Units")
def _rolling_between(setting: Setting, count: float, which: str, unit: str) -> Period | None:
    return _rolling(setting, which, ((count, unit),)) if count > 1 else None


@rule("piece", "Many|Rolling Units", "Way few Units", "few Many Units")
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
