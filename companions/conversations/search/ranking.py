"""Which lines answer a query, and in what order. A line's score is a weighted sum of the signals in `WEIGHTS`."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from companions.conversations.search.index import LogIndex, View
from companions.conversations.search.nearby import best_around, best_of_burst_before, earlier
from companions.conversations.search.query import Query
from companions.conversations.search.stored_terms import Form
from companions.conversations.search.word_scores import WordScores, word_scores

WEIGHTS = {
    "keywords": 3.2,
    "words": 0.4,
    "words, if asked when": 0.6,
    "words nearby": 1.6,
    "words in the session": 0.7,
    "first mention in the session": 0.7,
    "words of the question it answers": 0.6,
    "a thing of the kind asked for": 0.4,
    "meaning of its best piece": 2.2,
    "meaning, against the best line's": 1.6,
    "meaning nearby": 2.1,
    "meaning of two lines before": 0.9,
    "meaning of the burst it answers": 0.9,
    "meaning of the question it answers": 0.9,
    "meaning in the session": 3.0,
    "named speaker": 2.0,
    "speaker named first": 0.8,
    "speaks of the one named": 0.5,
    "side asked about": 2.2,
    "says something": 0.4,
    "length": -0.7,
    "is a question": -0.4,
    "speaks to the other": -0.35,
    "early in the session": 1.0,
    "gives a date": 1.8,
    "in the window": 0.6,
    "speaks of the window": 1.5,
    "said near the window": 3.4,
}

# Cosines. A lone word is close to many things, so keywords must come closer than a sentence.
CLOSE_TO_KEYWORDS = 0.56
CLOSE_TO_SENTENCE = 0.45
ON_THE_SUBJECT = 0.4
RELATED = 0.3
SAME = 0.8
_STANDS_OUT = 0.2

_WEAK_MATCHES = 5
_FULL_LINE, _LONG_LINE = 12, 40
_EARLY = np.exp(-np.arange(24, dtype=np.float32) / 4)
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
    of_kinds: np.ndarray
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
    assured = _assured(query, evidence, scores, in_window & (relevant | (evidence.words.line > 0)))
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


def _assured(query: Query, evidence: _Evidence, scores: np.ndarray, matches: np.ndarray) -> np.ndarray:
    """Of the window's matches, those that no line from outside may displace.

    Many lines share one word with a question and are no answer, so of those only the best few count.
    """
    positions = np.flatnonzero(matches)
    if query.is_keywords or len(positions) <= _WEAK_MATCHES:
        return matches
    assured = matches & ((evidence.words.share >= 0.5) | (evidence.best_piece >= CLOSE_TO_SENTENCE))
    assured[positions[np.argsort(-scores.take(positions), kind="stable")[:_WEAK_MATCHES]]] = True
    return assured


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
    named = np.logical_or.reduce([nothing, *query.speakers])
    return _Evidence(words, _of_kinds(index, view, query), best_piece, whole_line, named, said_then, speaks_of_then)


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
    # An answer is often short, and only the lines around it name its subject.
    if matching.any() or (says_something & (cosine >= ON_THE_SUBJECT)).any():
        near = related | earlier(related, view, 1) | earlier(related, view, 2) | earlier(related, view, -1)
        matching = matching | (chat & (near | (words.exchange > 0)))
    matching |= chat & (evidence.of_kinds > 0)
    matching |= chat & related & (evidence.said_then | evidence.speaks_of_then)
    answers = earlier(relevant & index.has_form(Form.ASKS, view), view, 1)
    return matching, relevant | (answers & says_something)


def _signals(index: LogIndex, view: View, query: Query, evidence: _Evidence) -> Iterator[tuple[str, np.ndarray]]:
    words, rows = evidence.words, view.rows
    asks, by_user, lengths = (
        index.has_form(Form.ASKS, view),
        index.by_user.values.take(rows),
        index.lengths.values.take(rows),
    )
    says_you = index.has_form(Form.SAYS_YOU, view)
    # Someone who types keywords wants the lines that hold them.
    yield "keywords" if query.is_keywords else "words", words.line
    yield "words nearby", words.exchange
    yield "words in the session", words.session
    yield "first mention in the session", words.first_mention
    yield "words of the question it answers", earlier(words.line * asks, view, 1)
    if query.kinds:
        yield "a thing of the kind asked for", evidence.of_kinds
    yield "says something", np.log1p(np.minimum(lengths, _FULL_LINE))
    yield "length", np.log(np.clip(lengths, _LONG_LINE, 6 * _LONG_LINE) / _LONG_LINE)
    yield "is a question", asks
    yield "speaks to the other", says_you
    # People open a session with their news.
    yield "early in the session", _EARLY.take(np.arange(len(view)) - view.starts.take(view.sessions), mode="clip")

    encoded = index.encoded.values.take(rows)
    if query.vector is not None and encoded.any():
        # A line that still waits for its vectors is taken to be as close as its words suggest.
        meaning = (evidence.best_piece + evidence.whole_line) / 2
        usual = meaning[encoded].mean()
        assumed = ~encoded * (usual + words.share * (0.6 - usual))
        yield "meaning of its best piece", evidence.best_piece + assumed
        standing = np.maximum(meaning + assumed - usual, 0)
        yield "meaning, against the best line's", standing / max(standing.max(), _STANDS_OUT)
        yield "meaning of two lines before", earlier(standing, view, 2)
        yield "meaning nearby", best_around(standing, view, fading=0.85)
        yield "meaning of the burst it answers", best_of_burst_before(standing, view, by_user)
        yield "meaning of the question it answers", earlier(standing * asks, view, 1)
        yield "meaning in the session", np.maximum.reduceat(standing, view.starts).take(view.sessions)

    if query.speakers:
        named = evidence.by_named_speaker
        yield "named speaker", named
        yield "speaker named first", query.speakers[0]
        yield "speaks of the one named", np.where(named, index.has_form(Form.SAYS_I, view), says_you)
    if query.about_self or query.about_reply:
        yield "side asked about", by_user == query.about_self
    if query.asks_when:
        yield "gives a date", index.dated.values.take(rows)
        yield "words, if asked when", words.line + words.first_mention
    if query.span:
        at = index.at.values.take(rows)
        # People tell of a day after it more often than before it.
        distance = np.maximum(np.maximum(3 * (query.span[0] - at), at - query.span[1]), 0)
        yield "said near the window", np.exp(np.maximum(-distance / _WEEK, -20).astype(np.float32))
        yield "in the window", evidence.said_then | evidence.speaks_of_then
        yield "speaks of the window", evidence.speaks_of_then


def _of_kinds(index: LogIndex, view: View, query: Query) -> np.ndarray:
    """For each line, the rarity of the kinds of thing asked for that it names."""
    found = np.zeros(len(view), np.float32)
    for members in query.kinds:
        holders = view.positions.take(index.words.passage_rows.values.take(index.words.passages_with_any(members)))
        holds = np.zeros(len(view), bool)
        holds[holders[holders >= 0]] = True
        found += holds * np.float32(np.log1p(len(view) / (holds.sum() + 1)))
    return found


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
