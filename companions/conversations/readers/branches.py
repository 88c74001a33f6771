"""The selected branch of a conversation whose edits and retries are siblings in a tree."""

from dataclasses import dataclass

from .problems import TooLarge, gettext_noop

MAX_NODES = 250_000


@dataclass(frozen=True, slots=True)
class Node:
    index: int
    parent: str
    time: float


def check_size(nodes: int) -> None:
    if nodes > MAX_NODES:
        raise TooLarge(gettext_noop("One conversation has more than %(limit)s messages."), limit=MAX_NODES)


def selected_branch(nodes: dict[str, Node], leaf: str) -> list[int]:
    """Indexes from the root down to `leaf`, or to the newest leaf when the file names none."""
    if leaf not in nodes:
        leaf = _newest_leaf(nodes)
    path: dict[str, int] = {}
    while leaf in nodes and leaf not in path:
        path[leaf] = nodes[leaf].index
        leaf = nodes[leaf].parent
    return list(reversed(path.values()))


def _newest_leaf(nodes: dict[str, Node]) -> str:
    parents = {node.parent for node in nodes.values()}
    # An undated leaf is as new as its nearest dated ancestor; of equals, the deeper wins.
    ranks: dict[str, tuple[float, int]] = {}
    for key in nodes:
        unranked: dict[str, None] = {}
        while key in nodes and key not in ranks and key not in unranked:
            unranked[key] = None
            key = nodes[key].parent
        time, depth = ranks.get(key, (0.0, 0))
        for key in reversed(unranked):
            time, depth = ranks[key] = (nodes[key].time or time, depth + 1)
    leaves = [key for key in nodes if key not in parents] or list(nodes)
    return max(leaves, key=lambda key: (ranks[key], nodes[key].index), default="")
