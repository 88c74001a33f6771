"""A graph as bytes, and back."""

import json
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from companions.associations.graph import Graph, Link, Node, Rules, Trace


def encode(graph: Graph) -> bytes:
    """Each term and each distinct value is written once, so that a restored graph shares them as a live one does."""
    position = {stem: index for index, stem in enumerate(graph.nodes)}
    state = {
        "clock": graph.clock,
        "nodes": [(node.stem, node.word, node.lines, node.last) for node in graph.nodes.values()],
        "links": _by_value(graph.each_link(), position),
        "traces": _by_value(graph.each_trace(), position),
    }
    return zlib.compress(json.dumps(state, separators=(",", ":")).encode(), level=1)


def decode(data: bytes, rules: Rules | None = None) -> Graph:
    state = json.loads(zlib.decompress(data))
    nodes = {row[0]: Node(*row) for row in state["nodes"]}
    stems = list(nodes)
    links: dict[str, dict[str, Link]] = defaultdict(dict)
    traces: dict[str, dict[str, Trace]] = defaultdict(dict)
    for value, ends in state["links"]:
        link = Link(*value)
        for one, other in _pairs(ends, stems):
            links[one][other] = links[other][one] = link
    for value, ends in state["traces"]:
        trace = Trace(*value)
        for one, other in _pairs(ends, stems):
            traces[one][other] = trace
    counts = sum(map(len, links.values())) // 2, sum(map(len, traces.values()))
    return Graph(rules or Rules(), state["clock"], nodes, dict(links), dict(traces), *counts)


def _by_value(entries: Iterable[tuple[str, str, Any]], position: dict[str, int]) -> list[tuple[Any, list[int]]]:
    ends: dict[Any, list[int]] = defaultdict(list)
    for one, other, value in entries:
        ends[value] += position[one], position[other]
    return list(ends.items())


def _pairs(ends: list[int], stems: list[str]) -> Iterator[tuple[str, str]]:
    named = map(stems.__getitem__, ends)
    return zip(named, named, strict=True)
