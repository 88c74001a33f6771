"""Runs the reader over lines."""

from collections.abc import Sequence

import numpy as np

from companions.language.reader.heads import Mark
from companions.language.reader.networks import Network, word_network
from companions.language.reader.passages import Passage

WORTH_READING = 0.02
"""A passage in which the small network gives no word these odds of being a value is spared the large one."""


def read(lines: Sequence[Sequence[Passage]], network: Network, *, every_line: bool = False) -> list[list[Mark]]:
    """The marks of each line, in order."""
    numbered = [(number, passage) for number, passages in enumerate(lines) for passage in passages]
    small = word_network()
    rough = [None if network is small else _value_odds(small, passage) for _, passage in numbered]
    worth = [n for n, odds in enumerate(rough) if every_line or odds is None or odds.max() > WORTH_READING]
    marks: list[list[Mark]] = [[] for _ in lines]
    for n, states in zip(worth, network.states([numbered[n][1] for n in worth]), strict=True):
        number, passage = numbered[n]
        marks[number] += network.heads.marks(passage, states, second_opinion=rough[n])
    return marks


def _value_odds(network: Network, passage: Passage) -> np.ndarray:
    return 1 - network.heads.value_odds(passage, network.states([passage])[0])[:, 0]
