"""The term graph of one person and one companion, and the only way it changes: by hearing a line.

Time is counted in lines heard, and consolidation falls on fixed counts, so the state is a function of the sequence of
lines alone, however they were batched or restored.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

Pair = tuple[str, str]
Heard = Sequence[tuple[str, str]]
"""The event: one line's content terms in order, each as (stem, word)."""

WINDOW = 4
FAINTEST = 0.5


@dataclass(frozen=True, slots=True)
class Rules:
    """Durations are in lines heard."""

    consolidate_every: int = 32
    grace: int = 256
    trace_half_life: int = 1024
    rehydrate: bool = True
    max_links: int = 16_000
    max_traces: int = 16_000
    bridge_degree: int = 12

    def grace_for(self, repetitions: float) -> float:
        """Each repetition adds more than the one before: 1, 3, 6, 10... times the base grace."""
        return self.grace * repetitions * (repetitions + 1) / 2


@dataclass(slots=True)
class Node:
    word: str
    lines: int
    last: int


@dataclass(slots=True)
class Link:
    """Two terms that co-occurred. Unless it is a bridge, it is a context that both belong to."""

    strength: float
    repetitions: float
    last: int
    safe_until: float
    bridge: bool
    lapses: int = 0


class Trace(NamedTuple):
    """What is left of a link that faded out."""

    repetitions: float
    last: int
    bridge: bool
    lapses: int


def pair(one: str, other: str) -> Pair:
    return (one, other) if one < other else (other, one)


def pairs_in(stems: Sequence[str]) -> set[Pair]:
    """The pairs that co-occur in a line. Saying one twice in a breath is no repetition."""
    return {
        pair(stem, earlier)
        for index, stem in enumerate(stems)
        for earlier in stems[max(0, index - WINDOW) : index]
        if earlier != stem
    }


@dataclass(slots=True)
class Graph:
    rules: Rules = Rules()
    clock: int = 0
    nodes: dict[str, Node] = field(default_factory=dict)
    links: dict[str, dict[str, Link]] = field(default_factory=dict)
    traces: dict[Pair, Trace] = field(default_factory=dict)
    link_count: int = 0

    def hear(self, line: Heard) -> None:
        self.clock += 1
        words = dict(line)
        known = {stem for stem in words if stem in self.nodes}
        for stem, word in words.items():
            self._meet(stem, word)
        for one, other in pairs_in([stem for stem, _ in line]):
            self._observe(one, other, both_known=one in known and other in known)
        if self.clock % self.rules.consolidate_every == 0:
            self._consolidate()

    def each_link(self) -> Iterator[tuple[str, str, Link]]:
        for one, partners in self.links.items():
            for other, link in partners.items():
                if one < other:
                    yield one, other, link

    def attach(self, one: str, other: str, link: Link) -> None:
        self.links.setdefault(one, {})[other] = link
        self.links.setdefault(other, {})[one] = link
        self.link_count += 1

    def _meet(self, stem: str, word: str) -> None:
        node = self.nodes.get(stem)
        if node is None:
            self.nodes[stem] = Node(word, 1, self.clock)
            return
        node.word = word
        node.lines += 1
        node.last = self.clock

    def _observe(self, one: str, other: str, *, both_known: bool) -> None:
        partners = self.links.get(one)
        link = partners.get(other) if partners else None
        if link is None:
            link = self._born(self.traces.pop((one, other), None), both_known=both_known)
            self.attach(one, other, link)
        link.strength += 1
        link.repetitions += 1
        link.last = self.clock
        link.safe_until = self.clock + self.rules.grace_for(link.repetitions)

    def _born(self, trace: Trace | None, *, both_known: bool) -> Link:
        if trace is None:
            return Link(0.0, 0.0, 0, 0.0, bridge=both_known)
        kept = 0.5 ** ((self.clock - trace.last) / self.rules.trace_half_life) if self.rules.rehydrate else 0.0
        head_start = round(trace.repetitions * kept, 3)
        return Link(head_start, head_start, 0, 0.0, trace.bridge, trace.lapses)

    def _consolidate(self) -> None:
        self._fade()
        self._shed_links()
        self._shed_traces()
        # Finding the terms that nothing mentions means reading every trace, so it is done less often.
        if self.clock % (8 * self.rules.consolidate_every) == 0:
            self._shed_nodes()

    def _fade(self) -> None:
        clock = self.clock
        overdue = [
            (one, other, link)
            for one, partners in self.links.items()
            for other, link in partners.items()
            if link.safe_until < clock and one < other
        ]
        for one, other, link in overdue:
            link.strength /= 2
            if link.strength < FAINTEST:
                self._put_to_sleep(one, other, link)

    def _shed_links(self) -> None:
        """Over the limit, the links nearest the end of their grace go dormant early."""
        if self.link_count > self.rules.max_links:
            nearest = sorted((link.safe_until, one, other) for one, other, link in self.each_link())
            for _, one, other in nearest[: self.link_count - _with_room(self.rules.max_links)]:
                self._put_to_sleep(one, other, self.links[one][other])

    def _shed_traces(self) -> None:
        """Over the limit, the least repeated traces go, the oldest first."""
        if len(self.traces) > self.rules.max_traces:
            faintest = sorted((trace.repetitions, trace.last, key) for key, trace in self.traces.items())
            for _, _, key in faintest[: len(self.traces) - _with_room(self.rules.max_traces)]:
                del self.traces[key]

    def _shed_nodes(self) -> None:
        traced = {stem for key in self.traces for stem in key}
        for stem in self.nodes.keys() - self.links.keys() - traced:
            if self.clock - self.nodes[stem].last > self.rules.grace:
                del self.nodes[stem]

    def _put_to_sleep(self, one: str, other: str, link: Link) -> None:
        for near, far in ((one, other), (other, one)):
            del self.links[near][far]
            if not self.links[near]:
                del self.links[near]
        self.link_count -= 1
        self.traces[one, other] = Trace(link.repetitions, link.last, link.bridge, link.lapses + 1)


def _with_room(limit: int) -> int:
    """Shedding goes below the limit, so that the next consolidation seldom has to sort again."""
    return limit * 3 // 4
