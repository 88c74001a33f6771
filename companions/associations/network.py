"""Reading a graph: what was observed, what may be inferred and by which path, and what lies dormant.

Declared relations and synonyms are laid over the graph here instead of being mixed into it, so they apply to the whole
history and can be taken back without a rebuild. Salience is applied here too: the graph holds every word, and the
salient ones are named.
"""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from companions.associations.graph import Graph, Link
from companions.language.salience import SMALL_TALK, salience

MAX_BRIDGES = 2
MAX_RANKED = 200
REMEMBERED_RANKINGS = 256
DECLARED_STRENGTH = 1000.0
SET_PHRASE = 3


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
    lines: int = 0
    terms: int = 0
    links: int = 0
    bridges: int = 0
    dormant: int = 0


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

    def is_small_talk(self, stem: str) -> bool:
        return self._salience(stem) < SMALL_TALK

    def prominence(self, stem: str) -> float:
        """How much a term tells of this person. Repetition counts by its root, or the vaguest words would win."""
        return self._salience(stem) * math.sqrt(self.lines(stem))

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
        """A term's observed partners by strength; among equals, the more prominent first."""
        if stem not in self._rankings:
            if len(self._rankings) >= REMEMBERED_RANKINGS:
                self._rankings.clear()
            links = self.links(stem)
            phrases = {other for other, link in links.items() if self._is_set_phrase(link, other)}
            named = phrases.union(self._worth_naming(links))
            ranked = [(-links[other].strength, -self.prominence(other), other) for other in named]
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
        reached: dict[str, Route] = {stem: ()}
        reached |= {other: (Step(other, False),) for other, link in observed.items() if not link.bridge}
        found = {stem, *observed}
        for _ in range(MAX_BRIDGES):
            across = self._cross_bridges(reached)
            reached = dict(across)
            for end, path in across.items():
                for other, link in self.links(end).items():
                    if not link.bridge and other not in reached and all(step.stem != other for step in path):
                        reached[other] = (*path, Step(other, False))
            reached.pop(stem, None)
            yield {other: path for other, path in reached.items() if other not in found}
            found.update(reached)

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
        return [best[other] for other in self._worth_naming(best)]

    def subjects(self) -> list[str]:
        """The terms with a live or declared link, the most prominent first."""
        stems = {self.canonical(stem) for stem in self.graph.links} | self._related.keys()
        return sorted(self._worth_naming(stems), key=lambda stem: (-self.prominence(stem), stem))

    def counts(self) -> Counts:
        graph = self.graph
        bridges = sum(link.bridge for _, _, link in graph.each_link())
        return Counts(graph.clock, len(graph.nodes), graph.link_count, bridges, graph.trace_count)

    def _salience(self, stem: str) -> float:
        """A word that the person declared matters to them, however common it is."""
        return 1.0 if stem in self._words else salience(stem, self.graph.nodes[stem].word)

    def _worth_naming(self, stems: Collection[str]) -> list[str]:
        """Small talk is named only where there is nothing else."""
        return [stem for stem in stems if not self.is_small_talk(stem)] or list(stems)

    def _is_set_phrase(self, link: Link, partner: str) -> bool:
        """A word like "meeting" is small talk, except beside "budget" for someone who mostly says the two together."""
        return link.strength >= SET_PHRASE and link.strength > self.lines(partner) / 2

    def _cross_bridges(self, reached: Mapping[str, Route]) -> dict[str, Route]:
        """Only a bridge between two specific terms carries inference: through a hub, everything would be related."""
        most = self.graph.rules.bridge_degree
        across: dict[str, Route] = {}
        for start in sorted(reached, key=lambda stem: (len(reached[stem]), stem)):
            links, path = self.links(start), reached[start]
            if len(links) > most and start not in self._related:
                continue
            for end in sorted(end for end, link in links.items() if link.bridge and end not in across):
                specific = len(links) <= most and len(self.links(end)) <= most
                if (specific or self.is_declared(start, end)) and all(step.stem != end for step in path):
                    across[end] = (*path, Step(end, True))
        return across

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
