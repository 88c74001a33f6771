"""Rules for whole phrases. A `point` is pieces that narrow each other ("4 May at noon"), and a `phrase` is a point or
the stretch between two. A `searchphrase` is too wide to index a line by: "since May", "May and July".
"""

from dataclasses import replace
from datetime import timedelta

from . import periods
from .parser import Setting, rule
from .periods import FRAGMENT, SURE, Period, finer, fixed
from .tokens import Named
from .units import floor, holding
from .windows import EARLIEST, LATEST, Window

_MOST_PIECES = 6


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
    # "At 3 in the morning" has a rule of its own; "lunch at 2" names no time.
    if period and all(piece.certainty is FRAGMENT for piece in pieces):
        return replace(period, certainty=FRAGMENT)
    return period


@rule("range", "from Point to|dash Point|Present", "between Point and|dash|to Point|Present")
def _range(_: Setting, first: Period, last: Period) -> Period | None:
    if not (first.certainty or last.certainty) or finer(first.grain, "day") != finer(last.grain, "day"):
        return None
    for bare, other in ((first, last), (last, first)):
        if bare.certainty is FRAGMENT and bare.grain != other.grain:
            return None
    return periods.through(first, last)


@rule("phrase", "Range")
def _whole_range(_: Setting, stretch: Period) -> Period:
    return stretch


@rule("phrase", "Point Range")
def _range_in(_: Setting, outer: Period, stretch: Period) -> Period | None:
    return periods.inside(stretch, outer) if outer.certainty else None


@rule("present", "the? now")
def _present(setting: Setting) -> Period:
    return fixed(lambda: holding(setting.now, "day"), "day")


@rule("phrase", "Point to|dash Point")
def _bare_range(setting: Setting, first: Period, last: Period) -> Period | None:
    # A bare number here is something else, as in "13-Oct-23".
    if first.grain != last.grain or any(end.certainty is FRAGMENT and end.every == "month" for end in (first, last)):
        return None
    period = _range(setting, first, last)
    two_dates = first.grain == "day" and first.every == last.every == "year"
    return period and replace(period, certainty=SURE if two_dates else max(first.certainty, last.certainty))


@rule("days", "from? the? Daynumber to|dash the? Daynumber", "between the? Daynumber and|dash the? Daynumber")
def _days(_: Setting, first: int, last: int) -> Period | None:
    return periods.through(periods.day_of_month(first), periods.day_of_month(last)) if first < last else None


@rule("phrase", "Days link? Point")
def _days_in(_: Setting, days: Period, month: Period) -> Period | None:
    return periods.inside(days, month) if month.grain == "month" else None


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


@rule("searchphrase", "Open Point")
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


@rule("searchphrase", "from? Point onwards")
def _onwards(setting: Setting, point: Period) -> Period | None:
    return _open(setting, "since", point)


@rule("searchphrase", "Point and Point")
def _both(setting: Setting, first: Period, last: Period) -> Period | None:
    return _bare_range(setting, first, last) if first.certainty and last.certainty else None


@rule("searchphrase", "the? Daynumber and the? Daynumber of? Point")
def _both_days(setting: Setting, first: int, last: int, month: Period) -> Period | None:
    days = _days(setting, first, last)
    return days and _days_in(setting, days, month)
