"""Matches a resent history to the turns that are known. The same words may have been said many times."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

# Of the turns with the same words, only the likeliest are tried, and a gap is this long at most: the time is linear.
TRIED = 64
GAP = 8


@dataclass(frozen=True)
class Known:
    id: int
    parent: int | None
    digest: str
    # It is in the chat, or with the companion, that the request names.
    likely: int = 0


def align(history: Sequence[str], known: Iterable[Known]) -> dict[int, int]:
    """The known turn at each position that has one. From the end back, the longest run of parents wins."""
    by_id = {turn.id: turn for turn in known}
    by_digest = defaultdict(list)
    for turn in sorted(by_id.values(), key=lambda turn: (turn.likely, turn.id), reverse=True):
        by_digest[turn.digest].append(turn)

    matched: dict[int, int] = {}
    position = len(history) - 1
    while position >= 0:
        runs = (_run(history, position, turn, by_id) for turn in by_digest[history[position]][:TRIED])
        best = max(runs, key=len, default={})
        matched |= best
        position = min(best, default=position) - 1
    # What a run stepped over, such as the second reply to one message.
    for position, digest in enumerate(history):
        if position not in matched and by_digest[digest]:
            before = matched.get(position - 1)
            tried = by_digest[digest][:TRIED]
            matched[position] = next((turn for turn in tried if turn.parent == before), tried[0]).id
    return matched


def _run(history: Sequence[str], position: int, turn: Known, by_id: dict[int, Known]) -> dict[int, int]:
    run = {position: turn.id}
    while turn.parent in by_id:
        turn = by_id[turn.parent]
        earlier = range(position - 1, max(position - 1 - GAP, -1), -1)
        position = next((n for n in earlier if history[n] == turn.digest), -1)
        if position < 0:
            break
        run[position] = turn.id
    return run
