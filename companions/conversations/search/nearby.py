"""What a line takes from the lines around it in its session. Values are arrays over a view."""

import numpy as np

from companions.conversations.search.columns import run_starts
from companions.conversations.search.index import View

# In three steps, each twice the last, a value reaches eight lines to either side.
_STEPS = (1, 2, 4)


def earlier(values: np.ndarray, view: View, steps: int) -> np.ndarray:
    """For each line, the value of the line `steps` before it (after it, if negative), else 0."""
    moved = np.zeros_like(values)
    gap = abs(steps)
    same_session = view.sessions[gap:] == view.sessions[:-gap]
    if steps > 0:
        moved[gap:] = values[:-gap] * same_session
    else:
        moved[:-gap] = values[gap:] * same_session
    return moved


def best_around(values: np.ndarray, view: View, *, fading: float) -> np.ndarray:
    """The highest value among a line's neighbours, each faded once for every line that it is away."""
    before, after = earlier(values, view, 1) * fading, earlier(values, view, -1) * fading
    for gap in _STEPS:
        reach = (view.sessions[gap:] == view.sessions[:-gap]) * np.float32(fading**gap)
        np.maximum(before[gap:], before[:-gap] * reach, out=before[gap:])
        np.maximum(after[:-gap], after[gap:] * reach, out=after[:-gap])
    return np.maximum(before, after)


def best_of_burst_before(values: np.ndarray, view: View, by_user: np.ndarray) -> np.ndarray:
    """People write in bursts of short lines, and every line of one answers the other side's whole burst."""
    starts = run_starts(view.sessions * 2 + by_user)
    best = np.roll(np.maximum.reduceat(values, starts), 1)
    best[run_starts(view.sessions.take(starts))] = 0
    return np.repeat(best, np.diff(starts, append=len(view)))
