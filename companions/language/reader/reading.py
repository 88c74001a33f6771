"""Runs the reader over lines."""

from collections.abc import Sequence

import numpy as np

from companions.language.reader.heads import Mark
from companions.language.reader.networks import Network, word_network
from companions.language.reader.passages import Passage

WORTH_READING = 0.02
"""A passage in which the small network gives no word these odds of being a value is spared the large one."""
_LOOKS_PLAIN, _DOUBTED, _WHOLE_CLAUSE = 0.7, 0.5, 0.95


def read(lines: Sequence[Sequence[Passage]], network: Network, *, every_line: bool = False) -> list[list[Mark]]:
    """The marks of each line, in order."""
    numbered = [(number, passage) for number, passages in enumerate(lines) for passage in passages]
    small = word_network()
    rough = [None if network is small else _value_odds(small, passage) for _, passage in numbered]
    worth = [n for n, odds in enumerate(rough) if every_line or odds is None or odds.max() > WORTH_READING]
    marks: list[list[Mark]] = [[] for _ in lines]
    for n, states in zip(worth, network.states([numbered[n][1] for n in worth]), strict=True):
        number, passage = numbered[n]
        odds = rough[n]
        found = network.heads.marks(passage, states, second_opinion=odds)
        if odds is not None and odds.max() > _LOOKS_PLAIN and all(mark.confidence < _DOUBTED for mark in found):
            found = _plain_statements(passage, network, odds) or found
        marks[number] += found
    return marks


def _plain_statements(passage: Passage, network: Network, odds: np.ndarray) -> list[Mark]:
    """Odd lines before can make the network doubt a whole clause that needs none of them, so it is read alone."""
    alone = passage.alone()
    found = network.heads.marks(alone, network.states([alone])[0], second_opinion=odds) if alone != passage else []
    return [mark for mark in found if mark.clause_confidence > _WHOLE_CLAUSE and mark.clause != mark.value]


def _value_odds(network: Network, passage: Passage) -> np.ndarray:
    return 1 - network.heads.value_odds(passage, network.states([passage])[0])[:, 0]
