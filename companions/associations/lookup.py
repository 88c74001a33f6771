"""One term's associations in whole words, for every door: REST, MCP and the person's page."""

from collections.abc import Collection
from dataclasses import dataclass, field

from django.utils.translation import gettext as _

from companions.accounts.models import Person
from companions.accounts.validation import check_text
from companions.associations import live
from companions.associations.graph import Graph
from companions.associations.hearing import MAX_QUERY, terms_of
from companions.associations.network import MAX_RANKED, Counts, Network, Route, confidence_of
from companions.associations.priming import prime_term
from companions.conversations.models import Companion
from companions.errors import Invalid

# Someone who asks for associations waits longer for a rebuild than a turn of chat does.
BUDGET = 50_000


@dataclass(frozen=True, slots=True)
class Hop:
    """`via` is how this word is reached from the one before: "context" or "bridge". Empty for the first."""

    word: str
    via: str


@dataclass(frozen=True, slots=True)
class Associated:
    word: str
    confidence: float
    inferred: bool
    declared: bool
    # For what was overheard: one for each line that held the pair, less what has faded.
    strength: float | None
    path: list[Hop]


@dataclass(frozen=True, slots=True)
class DormantWord:
    word: str
    repetitions: float
    lines_ago: int
    lapses: int


@dataclass(frozen=True, slots=True)
class Answer:
    # The word under which the term is known, or None if it is not.
    term: str | None = None
    links: list[Associated] = field(default_factory=list)
    dormant: list[DormantWord] = field(default_factory=list)
    # Between the term and the other one, if one was asked about.
    confidence: float | None = None
    path: list[Hop] = field(default_factory=list)
    catching_up: bool = False

    @property
    def primed(self) -> list[str]:
        return [link.word for link in self.links]


@dataclass(frozen=True, slots=True)
class Overview:
    counts: Counts
    commonest: list[str]
    catching_up: bool


def look_up(
    person: Person,
    companion: Companion,
    term: str,
    *,
    other: str | None = None,
    limit: int = 10,
    as_companion: bool = False,
    without: Collection[str] = (),
) -> Answer:
    """`as_companion` is for a caller that gets the companion's view, which is empty while the switch is off.

    No word with a stem in `without` is volunteered.
    """
    if not 1 <= limit <= MAX_RANKED:
        raise Invalid("limit", _("Give a number from 1 to %(most)d.") % {"most": MAX_RANKED})
    check_text("term", term, limit=MAX_QUERY, required=False)
    check_text("other", other or "", limit=MAX_QUERY, required=False)
    unconnected = None if other is None else 0.0
    if is_closed(person, companion, as_companion=as_companion):
        return Answer(confidence=unconnected)
    with live.reading(person, companion.pk, budget=BUDGET) as graph:
        network, behind = graph.network, graph.is_behind(person)
        stem = _known(network, term)
        if stem is None:
            return Answer(confidence=unconnected, catching_up=behind)
        target = _known(network, other or "")
        path = network.path(stem, target) if target else None
        routes = [item.path for item in prime_term(network, stem, limit=limit)]
        dormant = [item for item in network.dormant(stem) if item.stem not in without]
        return Answer(
            term=network.word(stem),
            links=[_described(network, stem, route) for route in routes if all(s.stem not in without for s in route)],
            dormant=[DormantWord(network.word(item.stem), *item[1:]) for item in dormant[:limit]],
            confidence=None if other is None else confidence_of(path),
            path=[] if path is None else _hops(network, stem, path),
            catching_up=behind,
        )


def overview(
    person: Person, companion: Companion, *, limit: int = 20, as_companion: bool = False, without: Collection[str] = ()
) -> Overview:
    if is_closed(person, companion, as_companion=as_companion):
        return Overview(Network(Graph()).counts(), [], catching_up=False)
    with live.reading(person, companion.pk, budget=BUDGET) as graph:
        network = graph.network
        commonest = [network.word(stem) for stem in network.commonest(limit) if stem not in without]
        return Overview(network.counts(), commonest, graph.is_behind(person))


def is_closed(person: Person, companion: Companion, *, as_companion: bool) -> bool:
    return companion.is_psychologist or (as_companion and not person.memory_enabled)


def _known(network: Network, text: str) -> str | None:
    """Of several words, the rarest that is known, as it says the most."""
    stems = [network.canonical(stem) for stem, _ in terms_of(text.strip()) if network.knows(stem)]
    return min(stems, key=network.lines, default=None)


def _described(network: Network, stem: str, path: Route) -> Associated:
    end, inferred = path[-1].stem, len(path) > 1
    declared = network.is_declared(stem, end)
    strength = None if inferred or declared else round(network.links(stem)[end].strength, 2)
    return Associated(network.word(end), confidence_of(path), inferred, declared, strength, _hops(network, stem, path))


def _hops(network: Network, start: str, path: Route) -> list[Hop]:
    steps = [Hop(network.word(step.stem), "bridge" if step.bridge else "context") for step in path]
    return [Hop(network.word(start), ""), *steps]
