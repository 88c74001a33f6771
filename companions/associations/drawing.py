"""Where to draw a term's associations: spokes around it, longer the less confident they are."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from companions.associations.lookup import Associated

WIDTH, HEIGHT = 560, 420
MAX_LABEL = 14
_ACROSS, _DOWN = 160, 180
_REACH = {1.0: 0.82, 0.5: 0.93}


@dataclass(frozen=True, slots=True)
class Spoke:
    link: Associated
    x: int
    y: int
    label: str
    label_x: int
    label_y: int
    anchor: str
    # From 1 to 3, for the width of the line.
    weight: int


def label(word: str) -> str:
    return word if len(word) <= MAX_LABEL else f"{word[: MAX_LABEL - 1]}…"


def spokes(links: Sequence[Associated]) -> list[Spoke]:
    """The term is at (0, 0). Rows are evenly spaced down the right side, then the left, so labels never overlap."""
    right = (len(links) + 1) // 2
    return [
        *(_spoke(link, row, right, side=1) for row, link in enumerate(links[:right])),
        *(_spoke(link, row, len(links) - right, side=-1) for row, link in enumerate(links[right:])),
    ]


def _spoke(link: Associated, row: int, rows: int, *, side: int) -> Spoke:
    height = (2 * row + 1) / rows - 1
    x = round(side * _ACROSS * _REACH.get(link.confidence, 1.0) * math.sqrt(1 - 0.8 * height**2))
    y = round(_DOWN * height * min(1, 0.4 + rows / 10) * 1.1)
    strength = link.strength or (3 if link.declared else 1)
    weight = 1 + (strength >= 2) + (strength >= 3)
    return Spoke(link, x, y, label(link.word), x + side * 11, y + 5, "start" if side > 0 else "end", weight)
