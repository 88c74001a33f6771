"""The reader's side: graphs kept in this process, and brought up to the person's row before they answer.

A graph is a function of the lines alone, so a reader may run ahead of the worker, or of a rebuild, and writes nothing.
"""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from companions.accounts.caching import PersonCache
from companions.accounts.models import Person
from companions.associations import declarations, journal
from companions.associations.journal import Budget, Line, Replay
from companions.associations.network import Declared, Network

# Up to this many lines behind, one query on the log does it.
NEAR = 32
# From this many lines behind, loading a snapshot beats replaying.
FAR = 512
# Resident bytes, from tracemalloc. Nodes include their rankings, traces the room that links left in dictionaries.
GRAPH_BYTES, NODE_BYTES, LINK_BYTES, TRACE_BYTES, DECLARED_BYTES = 2000, 600, 110, 180, 1500


@dataclass
class Live:
    replay: Replay = field(default_factory=Replay)
    declared: list[Declared] = field(default_factory=list)
    revision: int = -1
    network: Network = field(init=False)
    lock: threading.Lock = field(default_factory=threading.Lock)

    def is_behind(self, person: Person) -> bool:
        return self.replay.number < person.last_number

    @property
    def size(self) -> int:
        graph = self.replay.graph
        return (
            GRAPH_BYTES
            + NODE_BYTES * len(graph.nodes)
            + LINK_BYTES * graph.link_count
            + TRACE_BYTES * graph.trace_count
            + DECLARED_BYTES * len(self.declared)
        )


@dataclass
class _Graphs:
    epoch: int
    by_companion: dict[int, Live] = field(default_factory=dict)


_cache: PersonCache[_Graphs] = PersonCache(share=0.2)
_cache_lock = threading.Lock()


@contextmanager
def reading(person: Person, companion_id: int, *, budget: int) -> Iterator[Live]:
    """The companion's graph, held against other threads. It stays behind if catching up would exceed the budget."""
    with _cache_lock:
        graphs = _cache.get(person.pk)
        if graphs is None or graphs.epoch != person.epoch:
            graphs = _Graphs(person.epoch)
            _cache.put(person.pk, graphs, GRAPH_BYTES)
        live = graphs.by_companion.get(companion_id) or graphs.by_companion.setdefault(companion_id, Live())
    with live.lock:
        if live.is_behind(person) or live.revision < person.revision:
            try:
                _refresh(live, person, companion_id, Budget(budget))
            except BaseException:
                live.replay, live.revision = Replay(), -1
                raise
            _update_size(person.pk, graphs)
        yield live


def update_cached(person: Person, lines: Sequence[Line], *, after: int, through: int) -> None:
    """Give the graphs of this process all the lines of a span, so that no turn of chat reads or consolidates them."""
    with _cache_lock:
        graphs = _cache.get(person.pk)
        if graphs is None or graphs.epoch != person.epoch:
            return
        held = list(graphs.by_companion.items())
    for companion_id, live in held:
        with live.lock:
            reached = live.replay.number
            if after <= reached < through:
                if new := [line for line in lines if line.companion_id == companion_id and line.number > reached]:
                    live.replay.hear(new)
                    live.network = Network(live.replay.graph, live.declared)
                live.replay.number = through
    _update_size(person.pk, graphs)


def _refresh(live: Live, person: Person, companion_id: int, budget: Budget) -> None:
    if live.revision < person.revision:
        live.declared, live.revision = declarations.declared_to(person, companion_id), person.revision
    behind = person.last_number - live.replay.number
    if behind > NEAR:
        if behind > FAR or not live.replay.number:
            live.replay = journal.latest_snapshot(person, companion_id, after=live.replay.number) or live.replay
        live.replay.hear(journal.recorded(person, companion_id, budget, after=live.replay.number))
    if live.is_behind(person):
        replay, last = live.replay, person.last_number
        replay.hear(journal.logged(person, budget, after=replay.number, through=last, companion_id=companion_id))
        if not budget.spent:
            replay.number = last
    live.network = Network(live.replay.graph, live.declared)


def _update_size(person_id: int, graphs: _Graphs) -> None:
    with _cache_lock:
        _cache.resize(person_id, graphs, sum(live.size for live in graphs.by_companion.values()))
