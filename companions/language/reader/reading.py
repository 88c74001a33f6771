"""Runs the reader over lines."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from companions.language.encoder import Encoder
from companions.language.reader.heads import Mark
from companions.language.reader.networks import Network, network_beside, word_network
from companions.language.reader.passages import Passage

WORTH_READING, MAY_BE_NEWS = 0.02, 0.05
"""Sentences in which the small network gives no word these odds of being a value, or news, are spared the large one."""
_LOOKS_PLAIN, _DOUBTED, _WHOLE_CLAUSE = 0.7, 0.5, 0.95
_SMALL_SAY = 0.35
"""The small network's share in choosing the relation and the flags. The two go wrong on different words."""


class _Skim(NamedTuple):
    """A passage as the small network sees it."""

    passage: Passage
    states: np.ndarray
    odds: np.ndarray
    """For each word to be read, that it is part of a value."""
    worth: np.ndarray
    """For each, whether it may be that, or may tell of a change."""


@dataclass
class Marked:
    marks: list[Mark] = field(default_factory=list)
    news: float = 0.0
    """The odds that the line tells of a change, though it may name nothing that could be marked."""


def read(lines: Sequence[Sequence[Passage]], network: Network, *, every_line: bool = False) -> list[Marked]:
    skims = [(n, _skimmed(passage)) for n, passages in enumerate(lines) for passage in passages]
    worth = [(n, skim) for n, skim in skims if every_line or skim.worth.any()]
    is_tuned = network is not word_network()
    if is_tuned and not every_line:
        worth = [(n, _narrowed(skim)) for n, skim in worth]
    read_closely = network.states([one.passage for _, one in worth]) if is_tuned else [one.states for _, one in worth]
    marked = [Marked() for _ in lines]
    for (number, (passage, rough, odds, _)), states in zip(worth, read_closely, strict=True):
        found = [mark_of(passage, network, states, rough, span) for span in network.heads.values(passage, states)]
        if is_tuned and odds.max() > _LOOKS_PLAIN and all(mark.confidence < _DOUBTED for mark in found):
            found = _plain_statements(passage, network) or found
        marked[number].marks += found
        marked[number].news = max(marked[number].news, float(network.heads.news_odds(passage, states).max()))
    return marked


def likeliest_news(passages: Sequence[Passage]) -> Passage | None:
    small = word_network()
    odds = [small.heads.news_odds(*one).max() for one in zip(passages, small.states(passages), strict=True)]
    return passages[odds.index(max(odds))] if odds else None


def can_weigh_bearings(encoder: Encoder | None) -> bool:
    """The small network sees too few words at once to weigh a line against a fact."""
    return network_beside(encoder) is not word_network()


def bearings_of(pairs: Sequence[Passage], bearing: str, network: Network) -> list[float]:
    """For passages that each stand beside a fact, and a network that can weigh them."""
    return [network.heads.bearing_odds(states)[bearing] for states in network.states(pairs)]


def _skimmed(passage: Passage) -> _Skim:
    [states] = word_network().states([passage])
    odds = 1 - word_network().heads.value_odds(passage, states)[:, 0]
    news = word_network().heads.news_odds(passage, states)
    return _Skim(passage, states, odds, (odds > WORTH_READING) | (news > MAY_BE_NEWS))


def _narrowed(skim: _Skim) -> _Skim:
    likely = skim.passage.first + np.flatnonzero(skim.worth)
    narrow = skim.passage.around(likely[0], likely[-1])
    return skim if narrow == skim.passage else _skimmed(narrow)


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
