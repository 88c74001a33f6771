"""What comes to mind with a term, or with a whole line: observed associations first, then inferred ones.

No association names a stem in `without`, at its end or on the way there.
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

from companions.associations.network import Network, Route, Step, confidence_of

MAX_CUES = 12
INFERRING_CUES = 3


@dataclass(frozen=True, slots=True)
class Association:
    cue: str
    stem: str
    path: Route

    @property
    def confidence(self) -> float:
        return confidence_of(self.path)

    @property
    def inferred(self) -> bool:
        return len(self.path) > 1


def prime_term(network: Network, cue: str, *, limit: int, without: Collection[str] = ()) -> list[Association]:
    observed = (_observed(network, cue, stem) for stem in network.strongest(cue) if stem not in without)
    return list(islice(chain(observed, _inferred(network, cue, without)), limit))


def prime_line(
    network: Network, stems: Iterable[str], *, limit: int, without: Collection[str] = ()
) -> list[Association]:
    """Each cue votes for its partners by the share of its lines that held them, so a rare word outweighs a hub.

    Small talk is neither a cue nor an answer.
    """
    said = {network.canonical(stem) for stem in stems}
    known = (stem for stem in said if network.links(stem) and not network.is_small_talk(stem))
    cues = sorted(known, key=lambda stem: (network.lines(stem), stem))[:MAX_CUES]

    def is_news(stem: str) -> bool:
        return stem not in said and stem not in without and not network.is_small_talk(stem)

    votes: dict[str, float] = {}
    main_cue: dict[str, tuple[float, str]] = {}
    for cue in cues:
        links, lines = network.links(cue), network.lines(cue)
        for stem in islice(filter(is_news, network.strongest(cue)), limit):
            vote = links[stem].strength / (lines + 1)
            votes[stem] = votes.get(stem, 0.0) + vote
            main_cue[stem] = max(main_cue.get(stem, (vote, cue)), (vote, cue))
    best = sorted(votes, key=lambda stem: (-votes[stem], -network.prominence(stem), stem))[:limit]
    primed = {stem: _observed(network, main_cue[stem][1], stem) for stem in best}
    if len(primed) < limit:
        enough = len(said) + limit
        guesses = [item for cue in cues[:INFERRING_CUES] for item in islice(_inferred(network, cue, without), enough)]
        for item in sorted(guesses, key=lambda item: -item.confidence):
            if is_news(item.stem):
                primed.setdefault(item.stem, item)
    return list(primed.values())[:limit]


def _observed(network: Network, cue: str, stem: str) -> Association:
    return Association(cue, stem, (Step(stem, network.links(cue)[stem].bridge),))


def _inferred(network: Network, cue: str, without: Collection[str]) -> Iterator[Association]:
    """The most confident first, then the nearest, then the most prominent. A guess by way of small talk is left out."""
    for paths in network.inferred(cue):
        for stem in sorted(paths, key=lambda stem: (len(paths[stem]), -network.prominence(stem), stem)):
            if not any(step.stem in without or network.is_small_talk(step.stem) for step in paths[stem]):
                yield Association(cue, stem, paths[stem])
