"""Runs the reader over lines."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from companions.language.reader.heads import Mark
from companions.language.reader.networks import Network, word_network
from companions.language.reader.passages import Passage

WORTH_READING = 0.01
"""A passage in which the small network gives no word these odds of being a value is spared the large one."""
_LOOKS_PLAIN, _DOUBTED, _WHOLE_CLAUSE = 0.7, 0.5, 0.95
_SMALL_SAY = 0.35
"""The small network's share in choosing the relation and the flags. The two go wrong on different words."""


def read(lines: Sequence[Sequence[Passage]], network: Network, *, every_line: bool = False) -> list[list[Mark]]:
    """The marks of each line, in order."""
    numbered = [(number, passage) for number, passages in enumerate(lines) for passage in passages]
    small = word_network()
    rough = small.states([passage for _, passage in numbered])
    peaks = [
        1 - small.heads.value_odds(one, states)[:, 0].min() for (_, one), states in zip(numbered, rough, strict=True)
    ]
    worth = [n for n, peak in enumerate(peaks) if every_line or peak > WORTH_READING]
    read_closely = [rough[n] for n in worth] if network is small else network.states([numbered[n][1] for n in worth])
    marks: list[list[Mark]] = [[] for _ in lines]
    for n, states in zip(worth, read_closely, strict=True):
        number, passage = numbered[n]
        found = [mark_of(passage, network, states, rough[n], span) for span in network.heads.values(passage, states)]
        if network is not small and peaks[n] > _LOOKS_PLAIN and all(mark.confidence < _DOUBTED for mark in found):
            found = _plain_statements(passage, network) or found
        marks[number] += found
    return marks


def mark_of(passage: Passage, network: Network, states: np.ndarray, rough: np.ndarray, span: tuple[int, int]) -> Mark:
    """What both networks make of these words. `rough` are the states of the small one, which has no say in requests."""
    mark = network.heads.mark_of(passage, states, *span)
    if network is word_network() or mark.is_request:
        return mark
    other = word_network().heads.mark_of(passage, rough, *span)
    assert mark.relation_odds and mark.flag_logits and other.relation_odds and other.flag_logits
    odds = {
        relation: share ** (1 - _SMALL_SAY) * other.relation_odds[relation] ** _SMALL_SAY
        for relation, share in mark.relation_odds.items()
    }
    total = sum(odds.values())
    logits = {flag: x * (1 - _SMALL_SAY) + other.flag_logits[flag] * _SMALL_SAY for flag, x in mark.flag_logits.items()}
    return replace(
        mark,
        relation=max(odds, key=odds.__getitem__),
        relation_odds={relation: share / total for relation, share in odds.items()},
        flags=frozenset(flag for flag, logit in logits.items() if logit > 0),
        flag_logits=logits,
        second_opinion=other.confidence,
    )


def _plain_statements(passage: Passage, network: Network) -> list[Mark]:
    """Odd lines before can make the network doubt a whole clause that needs none of them, so it is read alone."""
    alone = passage.alone()
    if alone == passage:
        return []
    [states], [rough] = network.states([alone]), word_network().states([alone])
    found = (mark_of(alone, network, states, rough, span) for span in network.heads.values(alone, states))
    return [mark for mark in found if mark.clause_confidence > _WHOLE_CLAUSE and mark.clause != mark.value]
