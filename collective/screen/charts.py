"""The geometry of the two pictures. Positions are percentages, so that they stretch and their text does not."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from itertools import count

MARKS_A_LANE = 40
THINNEST_SLICE = 1.0


@dataclass(frozen=True)
class Slice:
    event: str
    count: int
    y: float
    height: float


@dataclass(frozen=True)
class Bar:
    day: date
    x: float
    slices: list[Slice]


@dataclass(frozen=True)
class BarChart:
    bars: list[Bar]
    width: float
    ceiling: int
    totals: dict[str, int]


def bar_chart(days: Mapping[date, Mapping[str, int]], events: Sequence[str]) -> BarChart:
    """One bar a day, stacked from the bottom in the order of `events`."""
    ceiling = _round_up(max(sum(counts.values()) for counts in days.values()))
    step, bars = 100 / len(days), []
    for place, (day, counts) in enumerate(days.items()):
        happened = [event for event in events if counts.get(event)]
        # One discrepancy among a thousand passes must still be seen.
        heights = [max(100 * counts[event] / ceiling, THINNEST_SLICE) for event in happened]
        shrink, y, slices = 100 / max(sum(heights), 100), 100.0, []
        for event, height in zip(happened, heights, strict=True):
            y -= height * shrink
            slices.append(Slice(event, counts[event], round(abs(y), 2), round(height * shrink, 2)))
        bars.append(Bar(day, round(step * (place + 0.125), 2), slices))
    totals = {event: sum(counts.get(event, 0) for counts in days.values()) for event in events}
    return BarChart(bars, round(step * 0.75, 2), ceiling, totals)


def _round_up(most: int) -> int:
    return next(top for power in count() for step in (2, 3, 4, 6, 8, 10) if (top := step * 10**power) >= most)


@dataclass(frozen=True)
class Mark:
    at: datetime
    x: float


@dataclass(frozen=True)
class Lane:
    companion: int
    sessions: int
    marks: list[Mark]


def timeline(heard: Iterable[tuple[int, datetime]], start: datetime, end: datetime) -> list[Lane]:
    """A lane for each companion, in the order in which they first heard it. Marks that would overlap are one."""
    moments = defaultdict(list)
    for companion, at in sorted(heard, key=lambda witness: witness[1]):
        moments[companion].append(at)
    lanes = []
    for companion, times in moments.items():
        marks: dict[int, Mark] = {}
        for at in times:
            share = (at - start) / (end - start) if end > start else 0.5
            marks.setdefault(round(share * (MARKS_A_LANE - 1)), Mark(at, round(100 * share, 2)))
        lanes.append(Lane(companion, len(times), list(marks.values())))
    return lanes
