"""Which lines a network is shown, and how often."""

import random
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import accumulate

from training.bearings import examples as bearings
from training.doings import examples as doings
from training.reader.examples import Example, all_examples
from training.reader.splicing import CHATTER, Splicer
from training.reader.targets import Sample, claim_samples, doing_samples, news_samples, pair_samples

FOR_TUNED = {"claims": 28, "news": 2, "written pair": 17, "real pair": 4, "implied pair": 3, "stray pair": 7}
FOR_WORDS = {"claims": 30, "news": 3}
"""The small network sees too few words at once to weigh a line against a fact."""
FOR_DOINGS = {"doings": 1}
WEIGHTS = {"real": 0.7, "picked": 0.8, "friends": 0.8, "decoys": 0.8, "answers": 0.8, "news": 1, "plain": 0.8}
WEIGHTS |= {"lives": 1.3, "replies": 1.3, "asides": 1.3, "endings": 1.3, "requests": 2}
TIDY = 0.5
"""The weight of a line of any other kind. Those are soon learnt."""


class Mixture:
    """Without the people who are held out."""

    def __init__(self, shares: Mapping[str, int]) -> None:
        self._shares = shares
        self._claims = [one for one in all_examples() if not one.held_out]
        self._weights = list(accumulate(map(_weight, self._claims)))
        self._doings = [one for one in doings.all_examples() if not one.held_out]
        self._written = [one for one in bearings.written_lines() if not one.line.held_out]
        self._endings = [one for one in self._written if one.line_ends_something]
        self._real = [one for one in bearings.real_pairs() if not one.line.held_out]
        self._implied = [pair for one in self._claims for pair in bearings.implied_pairs(one)]
        self._splicer = Splicer(self._claims, [one for one in self._claims if one.source in CHATTER])
        self._doing_splicer = Splicer(self._doings, self._doings)
        self._changes = [one for one in self._claims if one.tells_a_change] + [one.line for one in self._endings] * 2
        self._facts: dict[str, list[str]] = defaultdict(list)
        for pair in [*(pair for one in self._written for pair in one.pairs), *self._implied]:
            self._facts[pair.line.language].append(pair.fact)

    def draw(self, chance: random.Random) -> Iterator[Sample]:
        [kind] = chance.choices(list(self._shares), list(self._shares.values()))
        match kind:
            case "claims":
                return claim_samples(self._splicer.varied(self._any_claims(chance), chance), chance)
            case "doings":
                return doing_samples(self._any_doings(chance), chance)
            case "news":
                one = chance.choice(self._written)
                return news_samples(self._splicer.varied(one.line, chance), one.line_ends_something, chance)
            case "written pair":
                pairs = chance.choice(self._endings if chance.random() < 0.25 else self._written).pairs
                [pair] = chance.choices(pairs, [4 if one.bearing else 1 for one in pairs])
                return pair_samples(pair.fact, self._splicer.varied(pair.line, chance), pair.bearing, chance)
            case "stray pair":
                # Or it would learn that news ends whatever stands beside it.
                line = chance.choice(self._changes) if chance.random() < 0.8 else self._any_claims(chance)
                return pair_samples(chance.choice(self._facts[line.language]), line, "", chance)
            case _:
                return pair_samples(*chance.choice(self._real if kind == "real pair" else self._implied), chance)

    def _any_claims(self, chance: random.Random) -> Example:
        return chance.choices(self._claims, cum_weights=self._weights)[0]

    def _any_doings(self, chance: random.Random) -> Example:
        one = chance.choice(self._doings)
        one = self._doing_splicer.swapped(one, chance) if chance.random() < 0.4 else one
        return self._doing_splicer.varied(one, chance) if chance.random() < 0.5 else one


def _weight(example: Example) -> float:
    # Most lines of real chat are empty, and plainly so.
    return WEIGHTS.get(example.source, TIDY) * (0.6 if example.source == "real" and not example.labels else 1)
