"""A month as rows of weeks, each day shaded by how much was said."""

import calendar
from dataclasses import dataclass
from datetime import date
from typing import Any

from django.utils import formats
from django.utils.dates import WEEKDAYS

from companions.conversations import activity

SHADES = 3


@dataclass(frozen=True)
class Cell:
    day: date
    lines: int
    shade: int


def grid_of(month: activity.Month) -> dict[str, Any]:
    # Django counts the days of the week from Sunday, and Python from Monday.
    grid = calendar.Calendar((int(formats.get_format("FIRST_DAY_OF_WEEK")) - 1) % 7)
    busiest = max(month.lines.values(), default=1)

    def cell(day: date) -> Cell | None:
        lines = month.lines.get(day, 0)
        return Cell(day, lines, -(-SHADES * lines // busiest)) if day.month == month.first.month else None

    return {
        "weekdays": [WEEKDAYS[number] for number in grid.iterweekdays()],
        "weeks": [list(map(cell, week)) for week in grid.monthdatescalendar(month.first.year, month.first.month)],
    }
