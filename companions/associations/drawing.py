"""Where to draw a term's associations: spokes to either side of it, longer the less confident they are."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from companions.associations.lookup import Associated

WIDTH, ROW = 560, 38
MAX_LABEL = 14
_REACH = {1.0: 130, 0.5: 148, 0.25: 162}


@dataclass(frozen=True, slots=True)
class Spoke:
    link: Associated
    x: int
    y: int
    label: str
    label_x: int
    anchor: str
    # From 1 to 3, for the width of the line.
    weight: int


def label(word: str) -> str:
    return word if len(word) <= MAX_LABEL else f"{word[: MAX_LABEL - 1]}…"


def view_box(count: int) -> str:
    """The term is at (0, 0)."""
    height = ROW * max(3, (count + 1) // 2)
    return f"{-WIDTH // 2} {-height // 2} {WIDTH} {height}"


def spokes(links: Sequence[Associated]) -> list[Spoke]:
    """In order from the top, right and left in turn. Each has a row of its own, so labels never overlap."""
    rows = (len(links) + 1) // 2
    return [_spoke(link, index // 2, rows, side=-1 if index % 2 else 1) for index, link in enumerate(links)]


def _spoke(link: Associated, row: int, rows: int, *, side: int) -> Spoke:
    offset = row - (rows - 1) / 2
    x = round(side * _REACH[link.confidence] * math.sqrt(1 - 2.4 * (offset / max(rows, 6)) ** 2))
    strength = link.strength or (3 if link.declared else 1)
    weight = 1 + (strength >= 2) + (strength >= 3)
    return Spoke(link, x, round(ROW * offset), label(link.word), x + side * 11, "start" if side > 0 else "end", weight)
