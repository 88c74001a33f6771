"""BM25 for a line, for the exchange around it and for its session. Only the lines in view are counted."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log

import numpy as np

from companions.conversations.search.columns import run_starts
from companions.conversations.search.index import LogIndex, View

K1 = 1.2
B = 0.4

# How much of a word's weight reaches the lines around it. A subject is named once, and then talked about.
_OFFSETS = np.array([-2, -1, 0, 1, 2, 3, 4])[:, None]
_REACH = np.array([0.5, 0.6, 1.0, 0.8, 0.6, 0.4, 0.3], np.float32)[:, None]


@dataclass(frozen=True)
class WordScores:
    """Arrays over the view. The first four are scaled so that the best line, or session, has about 1."""

    line: np.ndarray
    exchange: np.ndarray
    first_mention: np.ndarray
    session: np.ndarray
    share: np.ndarray
    """The part of the query's words that the line itself holds, rare words counting for more."""


def word_scores(index: LogIndex, view: View, stems: Sequence[str]) -> WordScores:
    line, exchange, first_mention, held, scratch = np.zeros((5, len(view)), np.float32)
    by_session = np.zeros(len(view.starts), np.float32)
    lengths = index.words.passage_lengths.values
    positions = view.positions.take(index.words.passage_rows.values)
    by_passage = np.zeros(len(positions), np.float32)
    seen = positions >= 0
    if not seen.any():
        return WordScores(line, exchange, first_mention, scratch, held)
    usual_length = float(lengths[seen].mean())
    session_lengths = np.add.reduceat(index.lengths.values.take(view.rows), view.starts)
    session_norms = K1 * (1 - B + B * session_lengths / session_lengths.mean())

    whole_query = 0.0
    for stem in stems:
        passages, counts = index.words.find(stem)
        visible = seen.take(passages)
        passages, counts = passages[visible], counts[visible]
        holders = np.sort(positions.take(passages))
        holders = holders[run_starts(holders)]
        rarity = _rarity(max(len(holders), 1), len(view))
        whole_query += rarity
        if not len(holders):
            continue
        by_passage[passages] += rarity * _saturated(counts, K1 * (1 - B + B * lengths.take(passages) / usual_length))
        held[holders] += rarity
        _spread(exchange, scratch, view, holders, rarity)

        sessions = view.sessions.take(holders)
        firsts = run_starts(sessions)
        first_mention[holders[firsts]] += rarity
        sessions, mentions = sessions[firsts], np.diff(firsts, append=len(holders))
        by_session[sessions] += _rarity(len(sessions), len(by_session)) * _saturated(mentions, session_norms[sessions])

    matched = np.flatnonzero(by_passage)
    if not len(matched):
        return WordScores(line, exchange, first_mention, scratch, held)
    np.maximum.at(line, positions.take(matched), by_passage.take(matched))
    best = line.max()
    session = (by_session / by_session.max()).take(view.sessions)
    return WordScores(line / best, exchange / best, first_mention / best, session, held / whole_query)


def _rarity(holders: int, among: int) -> float:
    return log(1 + (among - holders + 0.5) / (holders + 0.5))


def _saturated(counts: np.ndarray, norms: np.ndarray) -> np.ndarray:
    return counts * (K1 + 1) / (counts + norms)


def _spread(total: np.ndarray, scratch: np.ndarray, view: View, holders: np.ndarray, weight: float) -> None:
    """Add one word's weight to the lines near it in its session: once a line, from the nearest mention."""
    around = holders + _OFFSETS
    inside = (around >= 0) & (around < len(view))
    inside &= view.sessions.take(around, mode="clip") == view.sessions.take(holders)
    targets = around[inside]
    np.maximum.at(scratch, targets, (inside * (_REACH * weight))[inside])
    total[targets] += scratch[targets]
    scratch[targets] = 0
