"""The term graph of one person and one companion, and the only way it changes: by hearing a line.

Time is counted in lines heard, and consolidation falls on fixed counts, so the state is a function of the sequence of
lines alone, however they were batched or restored.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

Pair = tuple[str, str]
Heard = Sequence[tuple[str, str]]
"""The event: one line's content terms in order, each as (stem, word)."""

WINDOW = 4
FAINTEST = 0.5
_NONE: Mapping[str, Any] = {}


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
    stem: str
    word: str
    lines: int
    last: int


class Link(NamedTuple):
    """Two terms that co-occurred. Unless it is a bridge, it is a context that both belong to.

    Most pairs of a line are alike, so they share one value, and a pair costs little more than its dictionary entries.
    """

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
    # A link is entered under both its terms, a trace under the lesser one only.
    links: dict[str, dict[str, Link]] = field(default_factory=dict)
    traces: dict[str, dict[str, Trace]] = field(default_factory=dict)
    link_count: int = 0
    trace_count: int = 0

    def hear(self, line: Heard) -> None:
        self.clock += 1
        words = dict(line)
        known = {stem for stem in words if stem in self.nodes}
        for stem, word in words.items():
            self._count_term(stem, word)
        first_time = {bridge: self._observed(0.0, 0.0, bridge, 0) for bridge in (False, True)}
        # The nodes' own strings become the keys, so that a stem is held once.
        for one, other in pairs_in([self.nodes[stem].stem for stem, _ in line]):
            if link := self.links.get(one, _NONE).get(other):
                self._set(one, other, self._observed(link.strength, link.repetitions, link.bridge, link.lapses))
                continue
            dormant = other in self.traces.get(one, _NONE)
            self._set(one, other, self._revive(one, other) if dormant else first_time[one in known and other in known])
            self.link_count += 1
        if self.clock % self.rules.consolidate_every == 0:
            self._consolidate()

    def each_link(self) -> Iterator[tuple[str, str, Link]]:
        return ((a, b, link) for a, partners in self.links.items() for b, link in partners.items() if a < b)

    def each_trace(self) -> Iterator[tuple[str, str, Trace]]:
        return ((a, b, trace) for a, partners in self.traces.items() for b, trace in partners.items())

    def _count_term(self, stem: str, word: str) -> None:
        node = self.nodes.get(stem)
        if node is None:
            self.nodes[stem] = Node(stem, word, 1, self.clock)
        else:
            node.word, node.lines, node.last = word, node.lines + 1, self.clock

    def _observed(self, strength: float, repetitions: float, bridge: bool, lapses: int) -> Link:
        """A link in this state, after one more observation."""
        safe_until = self.clock + self.rules.grace_for(repetitions + 1)
        return Link(strength + 1, repetitions + 1, self.clock, safe_until, bridge, lapses)

    def _revive(self, one: str, other: str) -> Link:
        trace = self.traces[one][other]
        _remove(self.traces, one, other)
        self.trace_count -= 1
        kept = 0.5 ** ((self.clock - trace.last) / self.rules.trace_half_life) if self.rules.rehydrate else 0.0
        head_start = round(trace.repetitions * kept, 3)
        return self._observed(head_start, head_start, trace.bridge, trace.lapses)

    def _set(self, one: str, other: str, link: Link) -> None:
        self.links.setdefault(one, {})[other] = link
        self.links.setdefault(other, {})[one] = link

    def _consolidate(self) -> None:
        self._fade()
        self._limit_links()
        self._limit_traces()
        # Finding the terms that nothing mentions means reading every trace, so it is done less often.
        if self.clock % (8 * self.rules.consolidate_every) == 0:
            self._drop_unlinked_terms()

    def _fade(self) -> None:
        clock = self.clock
        overdue = [
            (one, other, link)
            for one, partners in self.links.items()
            for other, link in partners.items()
            if link.safe_until < clock and one < other
        ]
        halved = {link: link._replace(strength=link.strength / 2) for link in {link for _, _, link in overdue}}
        for one, other, link in overdue:
            self._set(one, other, halved[link])
        self._make_dormant([(one, other) for one, other, link in overdue if halved[link].strength < FAINTEST])

    def _limit_links(self) -> None:
        """Over the limit, the links nearest the end of their grace go dormant early."""
        if self.link_count > self.rules.max_links:
            ranked = [(link.safe_until, one, other) for one, other, link in self.each_link()]
            self._make_dormant(_lowest(ranked, limit=self.rules.max_links))

    def _limit_traces(self) -> None:
        """Over the limit, the least repeated traces go, the oldest first."""
        if self.trace_count > self.rules.max_traces:
            ranked = [((trace.repetitions, trace.last), one, other) for one, other, trace in self.each_trace()]
            for one, other in _lowest(ranked, limit=self.rules.max_traces):
                _remove(self.traces, one, other)
                self.trace_count -= 1

    def _drop_unlinked_terms(self) -> None:
        mentioned = set(self.links).union(self.traces, *self.traces.values())
        for stem in self.nodes.keys() - mentioned:
            if self.clock - self.nodes[stem].last > self.rules.grace:
                del self.nodes[stem]

    def _make_dormant(self, pairs: list[Pair]) -> None:
        traces: dict[Link, Trace] = {}
        for one, other in pairs:
            link = self.links[one][other]
            if link not in traces:
                traces[link] = Trace(link.repetitions, link.last, link.bridge, link.lapses + 1)
            self.traces.setdefault(one, {})[other] = traces[link]
            _remove(self.links, one, other)
            _remove(self.links, other, one)
        self.link_count -= len(pairs)
        self.trace_count += len(pairs)


def _remove(table: dict[str, dict[str, Any]], one: str, other: str) -> None:
    del table[one][other]
    if not table[one]:
        del table[one]


def _lowest(ranked: list[tuple[Any, str, str]], *, limit: int) -> list[Pair]:
    """The pairs to drop. It goes well below the limit, so that the next consolidation seldom has to sort again."""
    excess = len(ranked) - limit * 3 // 4
    cut = sorted([rank for rank, _, _ in ranked])[excess - 1]
    below = [(one, other) for rank, one, other in ranked if rank < cut]
    return below + sorted((one, other) for rank, one, other in ranked if rank == cut)[: excess - len(below)]
