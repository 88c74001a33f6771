"""Does the graph tell related terms from unrelated ones, and does it stay small?"""

import random
import tracemalloc
from collections import Counter
from collections.abc import Iterator

from benchmarks.associations.histories import History, learn, stems_of
from benchmarks.associations.verdicts import Verdict
from companions.associations import snapshots
from companions.associations.graph import Graph, Pair, pair, pairs_in
from companions.associations.network import Network
from companions.associations.priming import prime_line

RANDOM_PAIRS = 500


def discrimination(corpus: str, histories: list[History]) -> Iterator[Verdict]:
    shares = []
    for history in histories:
        network, chance = Network(learn(history.past)), random.Random(0)
        terms = sorted(network.graph.links)
        connected = sum(network.path(*chance.sample(terms, 2)) is not None for _ in range(RANDOM_PAIRS))
        shares.append(connected / RANDOM_PAIRS)
    mean = sum(shares) / len(shares)
    yield Verdict(f"discrimination, {corpus}", mean <= 0.1, f"{mean:.1%} connected, {max(shares):.1%} at worst")


def fidelity(corpus: str, histories: list[History]) -> Iterator[Verdict]:
    """Every pair of linked terms is counted, so "random" is the exact rate over all of them."""
    total: Counter[str] = Counter()
    recurred: Counter[str] = Counter()
    for history in histories:
        graph = learn(history.past)
        later = {key for line in history.future for key in pairs_in(stems_of(line))}
        for kind, pairs in (("observed", {(a, b) for a, b, _ in graph.each_link()}), ("inferred", _inferred(graph))):
            total[kind] += len(pairs)
            recurred[kind] += len(pairs & later)
        total["random"] += len(graph.links) * (len(graph.links) - 1) // 2
        recurred["random"] += sum(a in graph.links and b in graph.links for a, b in later)
    observed, inferred, chance = (recurred[kind] / max(1, total[kind]) for kind in ("observed", "inferred", "random"))
    figures = f"observed {observed:.2%}, inferred {inferred:.2%} (of {total['inferred']}), random {chance:.2%}"
    yield Verdict(f"fidelity, {corpus}", observed >= max(3 * inferred, 10 * chance), figures)
    yield Verdict(f"inference carries information, {corpus}", inferred >= 2 * chance, figures)


def growth(history: History) -> Iterator[Verdict]:
    tenth = len(history.lines) // 10
    small, large = learn(history.lines[:tenth]), learn(history.lines[: 10 * tenth])
    figures = "; ".join(
        f"{graph.link_count} live and {graph.trace_count} dormant after {graph.clock} lines" for graph in (small, large)
    )
    yield Verdict("bounded growth", large.link_count <= 2 * small.link_count, figures)
    print(f"        {_footprint(large, history)}")


def _inferred(graph: Graph) -> set[Pair]:
    network = Network(graph)
    return {pair(one, other) for one in graph.links for level in network.inferred(one) for other in level}


def _footprint(graph: Graph, history: History) -> str:
    state = snapshots.encode(graph)
    tracemalloc.start()
    network = Network(snapshots.decode(state))
    for line in history.lines[-200:]:
        prime_line(network, stems_of(line), limit=8)
    resident = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    return f"{len(graph.nodes)} terms; {resident / 2**20:.1f} MB resident; a snapshot is {len(state) // 1024} KB"
