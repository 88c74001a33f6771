"""Marks what someone reports having eaten, drunk or done."""

from collections.abc import Iterator
from functools import cache
from itertools import groupby

from companions.language.reader.heads import Mark
from companions.language.reader.labels import DOINGS
from companions.language.reader.networks import WORD_WEIGHTS, WordNetwork
from companions.language.reader.passages import passages

DOING_WEIGHTS = WORD_WEIGHTS.with_name("doings.safetensors")
"""A small network of their own. One that also marks claims misses plain reports of a thing that it has not seen."""
LIKELY = 0.15

doing_network = cache(lambda: WordNetwork(DOING_WEIGHTS))


def mark_doings(text: str) -> Iterator[Mark]:
    network = doing_network()
    for passage in passages(text):
        odds = network.heads.doing_odds(passage, network.states([passage])[0])
        inside = 1 - odds[:, 0]
        for is_likely, run in groupby(range(len(odds)), (inside >= LIKELY).__getitem__):
            words = list(run)
            if is_likely:
                peak = inside[words].max()
                core = [passage.first + n for n in words if inside[n] >= peak / 2]
                kind = DOINGS[odds[words, 1:].sum(axis=0).argmax()]
                yield Mark(passage.typed(core[0], core[-1]), kind, confidence=float(peak))
