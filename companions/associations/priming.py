"""What comes to mind with a term, or with a whole line: observed associations first, then inferred ones."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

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


def observed_with(network: Network, cue: str, *, limit: int) -> list[Association]:
    return [_observed(network, cue, stem) for stem in network.strongest(cue)[:limit]]


def inferred_from(network: Network, cue: str, *, limit: int) -> list[Association]:
    """The most confident first, then the nearest, then the ones said more often."""
    ranked = (
        Association(cue, stem, paths[stem])
        for paths in network.inferred(cue)
        for stem in sorted(paths, key=lambda stem: (len(paths[stem]), -network.lines(stem), stem))
    )
    return list(islice(ranked, limit))


def prime_term(network: Network, cue: str, *, limit: int) -> list[Association]:
    observed = observed_with(network, cue, limit=limit)
    return observed + inferred_from(network, cue, limit=limit - len(observed))


def prime_line(network: Network, stems: Iterable[str], *, limit: int) -> list[Association]:
    """Each cue votes for its partners by the share of its lines that held them, so a rare word outweighs a hub."""
    said = {network.canonical(stem) for stem in stems}
    by_rarity = sorted((network.lines(stem), stem) for stem in said if network.links(stem))[:MAX_CUES]
    votes: dict[str, float] = {}
    main_cue: dict[str, tuple[float, str]] = {}
    for lines, cue in by_rarity:
        links = network.links(cue)
        for stem in islice((stem for stem in network.strongest(cue) if stem not in said), limit):
            vote = links[stem].strength / (lines + 1)
            votes[stem] = votes.get(stem, 0.0) + vote
            main_cue[stem] = max(main_cue.get(stem, (vote, cue)), (vote, cue))
    best = sorted(votes, key=lambda stem: (-votes[stem], -network.lines(stem), stem))[:limit]
    primed = [_observed(network, main_cue[stem][1], stem) for stem in best]
    if len(primed) < limit:
        primed += _inferred_for_line(network, [cue for _, cue in by_rarity], said | votes.keys())[: limit - len(primed)]
    return primed


def _inferred_for_line(network: Network, cues: list[str], taken: set[str]) -> list[Association]:
    found = [item for cue in cues[:INFERRING_CUES] for item in inferred_from(network, cue, limit=len(taken) + MAX_CUES)]
    fresh: dict[str, Association] = {}
    for item in sorted(found, key=lambda item: -item.confidence):
        if item.stem not in taken:
            fresh.setdefault(item.stem, item)
    return list(fresh.values())


def _observed(network: Network, cue: str, stem: str) -> Association:
    return Association(cue, stem, (Step(stem, network.links(cue)[stem].bridge),))
