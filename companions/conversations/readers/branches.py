"""The selected branch of a conversation whose edits and retries are siblings in a tree."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from .items import text_of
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


def parent_of(value: object) -> str | None:
    """Claude and LibreChat give a first message a parent whose id is all zeros."""
    return "" if text_of(value).startswith("00000000-") else text_of(value) or None


def shown_branch(messages: Iterable[tuple[str, str | None, datetime | None]], leaf: str) -> list[int]:
    """For a list of (id, parent, time). A parent is "" for a first message, and None where the file does not say."""
    listed = []
    for index, (key, parent, at) in enumerate(messages):
        check_size(index + 1)
        listed.append((key or f"#{index}", parent, at.timestamp() if at else 0))
    keys = {key for key, _, _ in listed}
    # Older exports have no parents, and some name the root as everyone's: the list is then the conversation.
    if not any(parent in keys for _, parent, _ in listed):
        return list(range(len(listed)))
    roots, previous, nodes = {"", listed[0][1] or ""}, "", {}
    for index, (key, parent, time) in enumerate(listed):
        # A parent that the export left out must not cut off what was said before it.
        is_known = parent in keys or parent in roots
        nodes[key] = Node(index, (parent or "") if is_known else previous, time)
        previous = key
    return selected_branch(nodes, leaf)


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
