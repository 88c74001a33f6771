"""Rules for times of day: "morning", "last night", "at half past three", "from 3 to 5 pm"."""

from typing import NamedTuple

from . import periods
from .parser import Setting, rule
from .periods import CUED, FRAGMENT, SURE, Certainty, Period
from .tokens import Numeral


@rule("cycle", "Part")
def _part(_: Setting, hours: str) -> Period:
    start, end = map(int, hours.split())
    return periods.hours_of_day(start, end, "part", FRAGMENT)


@rule("piece", "Night")
def _night(setting: Setting, days: str) -> Period | None:
    # In the small hours, "tonight" is the night that is still going on.
    going_on = int(days) == 0 and setting.now.hour < 5
    return periods.inside(_part(setting, "18 30"), periods.days_from(setting.now, int(days) - going_on))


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
