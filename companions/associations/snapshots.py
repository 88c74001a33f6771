"""A graph as bytes, and back."""

import json
import zlib

from companions.associations.graph import Graph, Link, Node, Rules, Trace


def encode(graph: Graph) -> bytes:
    """Terms are written once and referred to by position, so that a restored graph shares its strings."""
    position = {stem: index for index, stem in enumerate(graph.nodes)}
    state = {
        "clock": graph.clock,
        "nodes": [(stem, node.word, node.lines, node.last) for stem, node in graph.nodes.items()],
        "links": [
            (position[a], position[b], x.strength, x.repetitions, x.last, x.safe_until, x.bridge, x.lapses)
            for a, b, x in graph.each_link()
        ],
        "traces": [(position[a], position[b], *trace) for (a, b), trace in graph.traces.items()],
    }
    return zlib.compress(json.dumps(state, separators=(",", ":")).encode(), level=1)


def decode(data: bytes, rules: Rules | None = None) -> Graph:
    state = json.loads(zlib.decompress(data))
    graph = Graph(rules or Rules(), state["clock"])
    graph.nodes = {stem: Node(word, lines, last) for stem, word, lines, last in state["nodes"]}
    stems = list(graph.nodes)
    for row in state["links"]:
        graph.attach(stems[row[0]], stems[row[1]], Link(*row[2:]))
    graph.traces = {(stems[row[0]], stems[row[1]]): Trace._make(row[2:]) for row in state["traces"]}
    return graph
