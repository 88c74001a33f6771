"""One term's associations in whole words. Who may read them is for the caller to decide."""

from collections.abc import Collection
from dataclasses import dataclass, field

from companions.accounts.models import Person
from companions.associations import live
from companions.associations.hearing import terms_of
from companions.associations.network import Counts, Network, Route, confidence_of
from companions.associations.priming import prime_term
from companions.conversations.models import Companion

# Someone who asks for associations waits longer for a rebuild than a turn of chat does.
BUDGET = 50_000
SUBJECTS = 20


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
    counts: Counts = Counts()
    subjects: list[str] = field(default_factory=list)
    catching_up: bool = False


def look_up(
    person: Person,
    companion: Companion,
    term: str,
    *,
    other: str | None = None,
    limit: int = 10,
    without: Collection[str] = (),
) -> Answer:
    """No word with a stem in `without` is volunteered."""
    with live.reading(person, companion.pk, budget=BUDGET) as graph:
        network, behind = graph.network, graph.is_behind(person)
        stem, target = _most_specific(network, term), _most_specific(network, other or "")
        if stem is None:
            return Answer(confidence=None if other is None else 0.0, catching_up=behind)
        path = network.path(stem, target) if target else None
        if path and any(step.stem in without for step in path[:-1]):
            path = None
        primed = prime_term(network, stem, limit=limit, without=without)
        dormant = [item for item in network.dormant(stem) if item.stem not in without]
        return Answer(
            term=network.word(stem),
            links=[_described(network, stem, item.path) for item in primed],
            dormant=[DormantWord(network.word(item.stem), *item[1:]) for item in dormant[:limit]],
            confidence=None if other is None else confidence_of(path),
            path=[] if path is None else _hops(network, stem, path),
            catching_up=behind,
        )


def overview(person: Person, companion: Companion, *, without: Collection[str] = ()) -> Overview:
    with live.reading(person, companion.pk, budget=BUDGET) as graph:
        network = graph.network
        subjects = [network.word(stem) for stem in network.subjects() if stem not in without]
        return Overview(network.counts(), subjects[:SUBJECTS], graph.is_behind(person))


def _most_specific(network: Network, text: str) -> str | None:
    """Of several words, the rarest that is known and is no small talk."""
    stems = [network.canonical(stem) for stem, _ in terms_of(text.strip()) if network.knows(stem)]
    return min(stems, key=lambda stem: (network.is_small_talk(stem), network.lines(stem)), default=None)


def _described(network: Network, stem: str, path: Route) -> Associated:
    end, inferred = path[-1].stem, len(path) > 1
    declared = network.is_declared(stem, end)
    strength = None if inferred or declared else round(network.links(stem)[end].strength, 2)
    return Associated(network.word(end), confidence_of(path), inferred, declared, strength, _hops(network, stem, path))


def _hops(network: Network, start: str, path: Route) -> list[Hop]:
    steps = [Hop(network.word(step.stem), "bridge" if step.bridge else "context") for step in path]
    return [Hop(network.word(start), ""), *steps]
