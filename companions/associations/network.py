"""Reading a graph: what was observed, what may be inferred and by which path, and what lies dormant.

Declared relations and synonyms are laid over the graph here instead of being mixed into it, so they apply to the whole
history and can be taken back without a rebuild.
"""

import heapq
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from companions.associations.graph import Graph, Link

MAX_BRIDGES = 2
MAX_RANKED = 200
REMEMBERED_RANKINGS = 256
DECLARED_STRENGTH = 1000.0


@dataclass(frozen=True, slots=True)
class Declared:
    """A relation between two terms, or (`synonym`) the first as another name for the second."""

    stem: str
    word: str
    other_stem: str
    other_word: str
    synonym: bool = False


class Step(NamedTuple):
    """Arrival at a term, over a bridge or within a context."""

    stem: str
    bridge: bool


Route = tuple[Step, ...]


class Dormant(NamedTuple):
    stem: str
    repetitions: float
    lines_ago: int
    lapses: int


class Counts(NamedTuple):
    lines: int
    terms: int
    links: int
    bridges: int
    dormant: int


def confidence_of(path: Route | None) -> float:
    if path is None:
        return 0.0
    return 1.0 if len(path) <= 1 else 0.5 ** sum(step.bridge for step in path)


def _reversed(path: Route, *, start: str) -> Route:
    departures = [start, *(step.stem for step in path[:-1])]
    return tuple(Step(stem, step.bridge) for stem, step in zip(departures, path, strict=True))[::-1]


class Network:
    """A view of a graph as it stands: make a new one after the graph has heard more.

    Methods take stems that went through `canonical`.
    """

    def __init__(self, graph: Graph, declared: Iterable[Declared] = ()) -> None:
        self.graph = graph
        self._words: dict[str, str] = {}
        self._canonical: dict[str, str] = {}
        self._names: dict[str, list[str]] = {}
        self._related: dict[str, set[str]] = {}
        self._merged: dict[str, dict[str, Link]] = {}
        self._rankings: dict[str, list[str]] = {}
        declared = list(declared)
        for item in declared:
            self._words |= {item.stem: item.word, item.other_stem: item.other_word}
            if item.synonym:
                self._join(self.canonical(item.stem), self.canonical(item.other_stem))
        for item in declared:
            one, other = self.canonical(item.stem), self.canonical(item.other_stem)
            if one != other:
                self._related.setdefault(one, set()).add(other)
                self._related.setdefault(other, set()).add(one)

    def canonical(self, stem: str) -> str:
        return self._canonical.get(stem, stem)

    def knows(self, stem: str) -> bool:
        return stem in self.graph.nodes or stem in self._words

    def word(self, stem: str) -> str:
        return self._words.get(stem) or self.graph.nodes[stem].word

    def lines(self, stem: str) -> int:
        """How many lines held the term."""
        nodes = self.graph.nodes
        if stem in self._names:
            return sum(nodes[name].lines for name in self._names[stem] if name in nodes)
        return nodes[stem].lines if stem in nodes else 0

    def is_declared(self, one: str, other: str) -> bool:
        return other in self._related.get(one, ())

    def links(self, stem: str) -> Mapping[str, Link]:
        own = self.graph.links.get(stem, {})
        if stem not in self._words and self._canonical.keys().isdisjoint(own.keys()):
            return own
        if stem not in self._merged:
            self._merged[stem] = self._merge(stem)
        return self._merged[stem]

    def strongest(self, stem: str) -> list[str]:
        """A term's observed partners by strength; among equals, the one said more often first."""
        if stem not in self._rankings:
            if len(self._rankings) >= REMEMBERED_RANKINGS:
                self._rankings.clear()
            lines = self.lines
            ranked = [(-link.strength, -lines(other), other) for other, link in self.links(stem).items()]
            self._rankings[stem] = [other for _, _, other in sorted(ranked)[:MAX_RANKED]]
        return self._rankings[stem]

    def path(self, one: str, other: str) -> Route | None:
        """The steps from one term to the other over the fewest bridges, or None if nothing connects them."""
        if not (self.knows(one) and self.knows(other)):
            return None
        if one == other:
            return ()
        if link := self.links(one).get(other):
            return (Step(other, link.bridge),)
        # The search keeps one path to each term, so it can miss from one end what it finds from the other.
        for forward, backward in zip(self.inferred(one), self.inferred(other), strict=True):
            if other in forward:
                return forward[other]
            if one in backward:
                return _reversed(backward[one], start=other)
        return None

    def inferred(self, stem: str) -> Iterator[dict[str, Route]]:
        """The terms one bridge away, then those two away. Each level reads a link at most a few times.

        A path takes at most one step within a context before, between and after its bridges: two such steps in a row
        would connect terms that merely share a neighbour.
        """
        observed = self.links(stem)
        shore: dict[str, Route] = {stem: ()}
        shore |= {other: (Step(other, False),) for other, link in observed.items() if not link.bridge}
        found = {stem, *observed}
        for _ in range(MAX_BRIDGES):
            landed = self._cross(shore)
            shore = dict(landed)
            for end, path in landed.items():
                for other, link in self.links(end).items():
                    if not link.bridge and other not in shore and all(step.stem != other for step in path):
                        shore[other] = (*path, Step(other, False))
            shore.pop(stem, None)
            yield {other: path for other, path in shore.items() if other not in found}
            found.update(shore)

    def dormant(self, stem: str) -> list[Dormant]:
        """The partners that faded out, the most repeated first."""
        names, live = set(self._names.get(stem, [stem])), self.links(stem)
        history = [
            Dormant(
                self.canonical(b if a in names else a), trace.repetitions, self.graph.clock - trace.last, trace.lapses
            )
            for a, b, trace in self.graph.each_trace()
            if (a in names) != (b in names)
        ]
        best: dict[str, Dormant] = {}
        for item in sorted(history, key=lambda item: (-item.repetitions, item.lines_ago, item.stem, item.lapses)):
            if item.stem not in live:
                best.setdefault(item.stem, item)
        return list(best.values())

    def commonest(self, limit: int) -> list[str]:
        """The terms said most often, among those with a live or declared link."""
        stems = {self.canonical(stem) for stem in self.graph.links} | self._related.keys()
        return heapq.nsmallest(limit, stems, key=lambda stem: (-self.lines(stem), stem))

    def counts(self) -> Counts:
        graph = self.graph
        bridges = sum(link.bridge for _, _, link in graph.each_link())
        return Counts(graph.clock, len(graph.nodes), graph.link_count, bridges, graph.trace_count)

    def _cross(self, shore: Mapping[str, Route]) -> dict[str, Route]:
        """Only a bridge between two specific terms carries inference: through a hub, everything would be related."""
        most = self.graph.rules.bridge_degree
        landed: dict[str, Route] = {}
        for start in sorted(shore, key=lambda stem: (len(shore[stem]), stem)):
            links, path = self.links(start), shore[start]
            if len(links) > most and start not in self._related:
                continue
            for end in sorted(end for end, link in links.items() if link.bridge and end not in landed):
                specific = len(links) <= most and len(self.links(end)) <= most
                if (specific or self.is_declared(start, end)) and all(step.stem != end for step in path):
                    landed[end] = (*path, Step(end, True))
        return landed

    def _join(self, name: str, canonical: str) -> None:
        if name != canonical:
            moved = self._names.pop(name, [name])
            self._names.setdefault(canonical, [canonical]).extend(moved)
            self._canonical.update(dict.fromkeys(moved, canonical))

    def _merge(self, stem: str) -> dict[str, Link]:
        merged: dict[str, Link] = {}
        for name in self._names.get(stem, [stem]):
            for partner, link in self.graph.links.get(name, {}).items():
                other = self.canonical(partner)
                if other in merged:
                    twin = merged[other]
                    link = link._replace(strength=link.strength + twin.strength, bridge=link.bridge and twin.bridge)
                merged[other] = link
        merged.pop(stem, None)
        for other in self._related.get(stem, ()):
            bridge = merged[other].bridge if other in merged else bool(self.lines(stem) and self.lines(other))
            merged[other] = Link(DECLARED_STRENGTH, 0.0, 0, 0.0, bridge)
        return merged
