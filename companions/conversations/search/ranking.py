"""Which lines answer a query, and in what order. A line's score is a weighted sum of the signals in `WEIGHTS`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from companions.conversations.search.index import LogIndex, View
from companions.conversations.search.query import Query
from companions.conversations.search.word_scores import WordScores, word_scores

WEIGHTS = {
    "words": 0.8,
    "words nearby": 1.7,
    "words in the session": 1.3,
    "first mention in the session": 1.0,
    "words of the question it answers": 1.0,
    "meaning of its best piece": 2.9,
    "meaning of the whole line": 1.3,
    "meaning of the line before": 0.3,
    "meaning of two lines before": 1.3,
    "meaning of the line after": 0.7,
    "meaning of the question it answers": 1.4,
    "meaning in the session": 2.5,
    "named speaker": 2.2,
    "side asked about": 1.5,
    "length": -1.0,
    "is a question": -0.6,
    "gives a date": 1.8,
    "speaks of the window": 1.8,
    "said near the window": 2.6,
}

# Cosines. A lone word is close to many things, so keywords must come closer than a sentence.
CLOSE_TO_KEYWORDS = 0.56
CLOSE_TO_SENTENCE = 0.45
RELATED = 0.3
SAME = 0.8

RERANKED = 40
_RERANKER_WEIGHT = 0.3
_LONG_LINE = 40
_WEEK = 7 * 86400


@dataclass(frozen=True)
class Candidate:
    key: int
    score: float
    in_window: bool
    relevant: bool
    assured: bool = False
    """It matches in its own right, inside the window: no line from outside may take its place."""


@dataclass(frozen=True)
class _Evidence:
    words: WordScores
    best_piece: np.ndarray
    whole_line: np.ndarray
    by_named_speaker: np.ndarray
    said_then: np.ndarray
    speaks_of_then: np.ndarray


def list_window(index: LogIndex, view: View, span: tuple[float, float], limit: int) -> tuple[list[Candidate], int]:
    """The window's first lines, then lines that speak of it; and how many there are in all. No documents."""
    chat = ~index.documents.values.take(view.rows)
    said = _said_in(index, view, span)
    rows = view.rows[chat & (said | _speaks_of(index, view, span, overlap=0.5))]
    order = np.lexsort((rows, index.at.values.take(rows), ~said.take(view.positions.take(rows))))[:limit]
    return [Candidate(key, 0.0, True, True) for key in index.keys.values.take(rows[order]).tolist()], len(rows)


def rank(index: LogIndex, view: View, query: Query, limit: int) -> tuple[list[Candidate], int]:
    """The best `limit` lines, best first, and how many match in all."""
    if not len(view):
        return [], 0
    evidence = _gather(index, view, query)
    matching, relevant = _judge(index, view, query, evidence)
    positions = np.flatnonzero(matching)
    if not len(positions):
        return [], 0
    scores = np.zeros(len(view), np.float32)
    for name, values in _signals(index, view, query, evidence):
        scores += np.float32(WEIGHTS[name]) * values

    in_window = evidence.said_then | evidence.speaks_of_then
    assured = in_window & (relevant | (evidence.words.line > 0))
    priority = scores.take(positions) + 100.0 * assured.take(positions)
    total = len(positions)
    if total > limit:
        kept = priority >= np.partition(priority, -limit)[-limit]
        positions, priority = positions[kept], priority[kept]
    rows = view.rows.take(positions)
    # Of equal lines, the latest is the likeliest to be still true.
    best = positions[np.lexsort((-rows, -index.at.values.take(rows), -priority))[:limit]]
    columns = (index.keys.values.take(view.rows[best]), scores[best], in_window[best], relevant[best], assured[best])
    return [Candidate(*values) for values in zip(*(column.tolist() for column in columns), strict=True)], total


def blend(candidates: Sequence[Candidate], logits: Sequence[float]) -> list[Candidate]:
    """Reorder the first candidates by the cross-encoder's opinion of each. The others stay behind them."""
    floor = min(logits, default=0.0)
    judged = [
        replace(one, score=one.score + _RERANKER_WEIGHT * (logit - floor), relevant=one.relevant or logit > 0)
        for one, logit in zip(candidates, logits, strict=False)
    ]
    return sorted(judged, key=lambda one: (not one.assured, -one.score)) + list(candidates[len(judged) :])


def _gather(index: LogIndex, view: View, query: Query) -> _Evidence:
    words = word_scores(index, view, query.stems)
    nothing = np.zeros(len(view), bool)
    said_then = _said_in(index, view, query.span) if query.span else nothing
    speaks_of_then = _speaks_of(index, view, query.span, overlap=0.1) if query.span else nothing
    if query.vector is None:
        best_piece = whole_line = np.zeros(len(view), np.float32)
    else:
        favoured = (words.line > 0.5) | said_then | speaks_of_then
        best_piece, whole_line = index.vectors.likeness(query.vector, view.positions, favoured)
    named = np.isin(index.speakers.values.take(view.rows), query.speakers) if query.speakers else nothing
    return _Evidence(words, best_piece, whole_line, named, said_then, speaks_of_then)


def _judge(index: LogIndex, view: View, query: Query, evidence: _Evidence) -> tuple[np.ndarray, np.ndarray]:
    """The lines that may be returned at all, and those good enough to be told unasked."""
    words, cosine = evidence.words, evidence.best_piece
    if not query.stems:
        return cosine >= SAME, np.zeros(len(view), bool)
    # "OK" and "Thanks!" lie near every short query.
    says_something = index.lengths.values.take(view.rows) > 1
    close = says_something & (cosine >= (CLOSE_TO_KEYWORDS if query.is_keywords else CLOSE_TO_SENTENCE))
    related = says_something & (cosine >= RELATED)
    worded = words.line > 0
    unencoded = ~index.encoded.values.take(view.rows) | (query.vector is None)
    relevant = close | (words.share >= 0.5) | (worded & related) | (unencoded & (words.share >= 0.25))
    matching = worded | close
    if query.only_speakers:
        return matching | evidence.by_named_speaker, relevant | evidence.by_named_speaker
    if query.is_keywords:
        return matching, relevant

    chat = ~index.documents.values.take(view.rows)
    if matching.any():
        matching = matching | (chat & (related | (words.exchange > 0)))
    matching |= chat & related & (evidence.said_then | evidence.speaks_of_then)
    answers = _earlier(relevant & index.asks.values.take(view.rows), view, 1)
    return matching, relevant | (answers & says_something)


def _signals(index: LogIndex, view: View, query: Query, evidence: _Evidence) -> Iterator[tuple[str, np.ndarray]]:
    words, rows = evidence.words, view.rows
    asks = index.asks.values.take(rows)
    # Someone who types keywords wants the lines that hold them.
    yield "words", words.line * (4 if query.is_keywords else 1)
    yield "words nearby", words.exchange
    yield "words in the session", words.session
    yield "first mention in the session", words.first_mention
    yield "words of the question it answers", _earlier(words.line * asks, view, 1)
    yield "length", np.log(np.clip(index.lengths.values.take(rows), _LONG_LINE, 6 * _LONG_LINE) / _LONG_LINE)
    yield "is a question", asks

    encoded = index.encoded.values.take(rows)
    if query.vector is not None and encoded.any():
        # A line that still waits for its vectors is taken to be as close as its words suggest.
        meaning = (evidence.best_piece + evidence.whole_line) / 2
        usual = meaning[encoded].mean()
        assumed = ~encoded * (usual + words.share * (0.6 - usual))
        yield "meaning of its best piece", evidence.best_piece + assumed
        yield "meaning of the whole line", evidence.whole_line + assumed
        standing = np.maximum(meaning + assumed - usual, 0)
        yield "meaning of the line before", _earlier(standing, view, 1)
        yield "meaning of two lines before", _earlier(standing, view, 2)
        yield "meaning of the line after", _earlier(standing, view, -1)
        yield "meaning of the question it answers", _earlier(standing * asks, view, 1)
        yield "meaning in the session", np.maximum.reduceat(standing, view.starts).take(view.sessions)

    if query.speakers:
        yield "named speaker", evidence.by_named_speaker
    if query.about_self or query.about_reply:
        yield "side asked about", index.by_user.values.take(rows) == query.about_self
    if query.asks_when:
        yield "gives a date", index.dated.values.take(rows)
    if query.span:
        at = index.at.values.take(rows)
        # People tell of a day after it more often than before it.
        distance = np.maximum(np.maximum(3 * (query.span[0] - at), at - query.span[1]), 0)
        yield "said near the window", np.exp(np.maximum(-distance / _WEEK, -20).astype(np.float32))
        yield "speaks of the window", evidence.speaks_of_then


def _earlier(values: np.ndarray, view: View, steps: int) -> np.ndarray:
    """For each line, the value of the line `steps` before it in its session (after it, if negative), else 0."""
    moved = np.zeros_like(values)
    gap = abs(steps)
    same_session = view.sessions[gap:] == view.sessions[:-gap]
    if steps > 0:
        moved[gap:] = values[:-gap] * same_session
    else:
        moved[:-gap] = values[gap:] * same_session
    return moved


def _said_in(index: LogIndex, view: View, span: tuple[float, float]) -> np.ndarray:
    at = index.at.values
    return ((at >= span[0]) & (at < span[1])).take(view.rows)


def _speaks_of(index: LogIndex, view: View, span: tuple[float, float], *, overlap: float) -> np.ndarray:
    """Lines that speak of a time of which the window covers `overlap`: "last year" is not about each of its days."""
    starts, ends = index.spoken_spans.values.T
    shared = np.minimum(ends, span[1]) - np.maximum(starts, span[0])
    speaks = np.zeros(len(index), bool)
    speaks[index.spoken_rows.values[(shared > 0) & (shared >= (ends - starts) * overlap)]] = True
    return speaks.take(view.rows)
