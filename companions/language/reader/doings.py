"""Marks what someone reports having eaten, drunk or done. training/doings/LABELS.md has the meanings."""

from collections.abc import Iterator
from functools import cache
from itertools import groupby

from companions.language.reader.heads import Mark
from companions.language.reader.networks import WORD_WEIGHTS, WordNetwork
from companions.language.reader.passages import passages

DOINGS = ("eats", "drinks", "pastime")
"""In the order of the network's tags, which start with one for any other word."""
DOING_WEIGHTS = WORD_WEIGHTS.with_name("doings.safetensors")
LIKELY = 0.15

doing_network = cache(lambda: WordNetwork(DOING_WEIGHTS))


def mark_doings(text: str) -> Iterator[Mark]:
    network = doing_network()
    for passage in passages(text):
        odds = network.heads.value_odds(passage, network.states([passage])[0])
        inside = 1 - odds[:, 0]
        for is_likely, run in groupby(range(len(odds)), (inside >= LIKELY).__getitem__):
            words = list(run)
            if is_likely:
                peak = inside[words].max()
                core = [passage.first + n for n in words if inside[n] >= peak / 2]
                kind = DOINGS[odds[words, 1:].sum(axis=0).argmax()]
                yield Mark(passage.typed(core[0], core[-1]), kind, confidence=float(peak))
