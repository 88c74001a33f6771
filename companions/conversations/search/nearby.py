"""What a line takes from the lines around it in its session. Values are arrays over a view, and not negative."""

import numpy as np

from companions.conversations.search.columns import run_starts
from companions.conversations.search.index import View

# In three steps, each twice the last, a value reaches eight lines to either side.
_STEPS = (1, 2, 4)


def earlier(values: np.ndarray, view: View, steps: int) -> np.ndarray:
    """For each line, the value of the line `steps` before it (after it, if negative), else 0."""
    moved = np.zeros_like(values)
    gap = abs(steps)
    if steps > 0:
        np.multiply(values[:-gap], view.same_session(gap), out=moved[gap:])
    else:
        np.multiply(values[gap:], view.same_session(gap), out=moved[:-gap])
    return moved


def best_around(values: np.ndarray, view: View, *, fading: float) -> np.ndarray:
    """The highest value among a line's neighbours, each faded once for every line that it is away."""
    before, after = earlier(values, view, 1) * fading, earlier(values, view, -1) * fading
    for gap in _STEPS:
        reach = view.same_session(gap) * np.float32(fading**gap)
        np.maximum(before[gap:], before[:-gap] * reach, out=before[gap:])
        np.maximum(after[:-gap], after[gap:] * reach, out=after[:-gap])
    return np.maximum(before, after)


def best_of_burst_before(values: np.ndarray, view: View, by_user: np.ndarray) -> np.ndarray:
    """People write in bursts of short lines, and every line of one answers the other side's whole burst."""
    starts = run_starts(view.sessions * 2 + by_user)
    bursts = np.zeros(len(view), np.intp)
    bursts[starts[1:]] = 1
    np.cumsum(bursts, out=bursts)
    before = np.zeros(len(starts) + 1, values.dtype)
    np.maximum.at(before, bursts + 1, values)
    before[bursts.take(view.starts)] = 0
    return before.take(bursts)
