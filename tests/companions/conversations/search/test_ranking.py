"""The pure parts, on made-up vectors."""

import zlib
from collections import namedtuple
from itertools import groupby, pairwise
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from companions.conversations.scope import Scope
from companions.conversations.search import best_excerpt, matched_spans, vectors
from companions.conversations.search.deep import blend, passage_of
from companions.conversations.search.index import Derived, Lines, LogIndex
from companions.conversations.search.nearby import best_around, best_of_burst_before
from companions.conversations.search.pieces import LONGEST, MAX_PIECES, pieces_to_encode
from companions.conversations.search.query import read_query
from companions.conversations.search.ranking import Candidate, rank
from companions.conversations.search.stored_terms import pack_terms, unpack_terms
from companions.conversations.search.words import PASSAGE_TERMS, WordIndex
from companions.language.terms import stems

DIMENSIONS = 96
Line = namedtuple(
    "Line", "key conversation session at text by_user speaker document off_record withheld fiction", defaults=[False]
)
SENTENCES = st.lists(st.sampled_from(["red", "apple", "boat", "Noor", "the", "I", "?"]), max_size=6).map(" ".join)
LINES = st.lists(
    st.tuples(st.integers(0, 2), SENTENCES, st.booleans(), st.sampled_from(["", "Noor"]), st.booleans(), st.booleans()),
    max_size=12,
).map(
    lambda rows: [
        Line(key, talk, talk, 100.0 * key, text, by_user, speaker, False, off_record, withheld and key % 2 == 0)
        for key, (talk, text, by_user, speaker, off_record, withheld) in enumerate(rows)
    ]
)
SPANS = st.sampled_from([None, (200.0, 600.0)])


def encode(text):
    total = sum(np.random.default_rng(zlib.crc32(w.encode())).normal(size=DIMENSIONS) for w in text.split() or [""])
    return (total / np.linalg.norm(total)).astype(np.float32)


def indexed(*batches):
    index = LogIndex(DIMENSIONS)
    for lines in filter(None, batches):
        index.add_lines(Lines(*zip(*(line._replace(text=pack_terms(line.text)) for line in lines), strict=True)))
        packed = [vectors.pack(encode(line.text)[None]) for line in lines]
        index.add_derived(Derived([line.key for line in lines], packed, [()] * len(lines)))
    return index


def ranked(index, words, span=None, scope=None, limit=5):
    view = index.view(scope)
    return rank(index, view, read_query(words, index, view, span=span, encode=encode), limit)


@given(LINES, SENTENCES, SPANS, st.frozensets(st.integers(0, 11), max_size=3))
def test_lines_outside_the_scope_might_as_well_not_exist(lines, words, span, hidden):
    scope = Scope(current=0, others=frozenset([1]), hidden=hidden)
    allowed = [
        line
        for line in lines
        if scope.allows(
            line=line.key, conversation=line.conversation, off_record=line.off_record, withheld=line.withheld
        )
    ]
    (among_all, total), (alone, expected) = (
        ranked(indexed(lines), words, span, scope),
        ranked(indexed(allowed), words, span),
    )
    assert total == expected
    assert [(one.key, one.relevant) for one in among_all] == [(one.key, one.relevant) for one in alone]
    assert [one.score for one in among_all] == pytest.approx([one.score for one in alone], abs=1e-4)


@given(LINES, SENTENCES, SPANS, st.integers(0, 12))
def test_an_index_built_in_steps_ranks_like_one_built_at_once(lines, words, span, cut):
    assert ranked(indexed(lines[:cut], lines[cut:]), words, span) == ranked(indexed(lines), words, span)


@given(LINES, SENTENCES, SPANS)
def test_a_smaller_limit_gives_the_start_of_the_same_ranking(lines, words, span):
    index = indexed(lines)
    assert ranked(index, words, span, limit=2)[0] == ranked(index, words, span, limit=9)[0][:2]


def test_a_large_log_gives_exact_cosines_for_its_nearest_pieces():
    chance = np.random.default_rng(1)
    pieces = chance.normal(size=(4 * vectors.EXACT_PIECES, 384)).astype(np.float32)
    query = pieces[:5].sum(axis=0) / np.linalg.norm(pieces[:5].sum(axis=0))
    index = vectors.VectorIndex(384)
    index.add(range(len(pieces)), [vectors.pack(piece[None]) for piece in pieces])
    favoured = np.arange(len(pieces)) == 5000
    best, whole = index.likeness(query, np.arange(len(pieces)), favoured)
    true = pieces @ query / np.linalg.norm(pieces, axis=1)
    assert set(np.argsort(-best)[:5]) == set(range(5))
    assert whole[[*range(5), 5000]] == pytest.approx(true[[*range(5), 5000]], abs=0.002)


@given(st.lists(st.sampled_from(["word ", "End. ", "x" * 90, "\n", "。"]), max_size=150).map("".join))
def test_pieces_are_bounded_and_follow_the_text(text):
    pieces = pieces_to_encode(text, is_reply=False)
    assert len(pieces) <= MAX_PIECES
    assert all(0 < len(piece) < LONGEST + 30 for piece in pieces)
    assert "".join("".join(pieces).split()) == "".join(text.split())


def test_a_long_reply_gets_one_vector():
    assert len(pieces_to_encode("Here is one more idea for the trip that you are planning. " * 30, is_reply=True)) == 1


@pytest.mark.parametrize(
    ("text", "words", "marked"),
    [
        ("The CANCIÓN and two canciones", "the cancion", ["CANCIÓN", "canciones"]),
        ("我住在北京市", "北京市", ["北京市"]),
        ("猫を飼う", "猫", ["猫"]),
        ("Nothing here", "walrus", []),
    ],
)
def test_matches_are_marked_as_they_were_typed(text, words, marked):
    assert [text[start:end] for start, end in matched_spans(text, words)] == marked


def test_an_excerpt_is_the_stretch_with_most_of_the_words():
    text = "A vault. " + "Filler goes here. " * 100 + "Odile has the vault key. " + "More filler. " * 100
    excerpt = best_excerpt(text, "vault key", 200)
    assert "Odile has the vault key." in excerpt
    assert len(excerpt) <= 200
    assert best_excerpt(text, "walrus", 200) == text[:200]


@given(
    st.lists(st.lists(st.sampled_from(["red", "apple", "boat " * 50, "東京"]), max_size=8).map(" ".join), max_size=9)
)
def test_the_word_index_counts_what_each_passage_holds(texts):
    index = WordIndex()
    with mock.patch("companions.conversations.search.words._RECENT_ENTRIES", 4):
        for row, text in enumerate(texts):
            index.add(row, unpack_terms([pack_terms(text)]))
    passages = []
    for terms in map(stems, texts):
        parts = -(-len(terms) // PASSAGE_TERMS)
        passages += [terms[len(terms) * n // parts : len(terms) * (n + 1) // parts] for n in range(parts)]
    assert index.passage_lengths.values.tolist() == [len(terms) for terms in passages]
    for stem in stems("red boat 東京"):
        expected = [(n, min(terms.count(stem), 15)) for n, terms in enumerate(passages) if stem in terms]
        assert list(zip(*index.find(stem), strict=True)) == expected


@given(LINES, st.data())
def test_what_a_line_takes_from_its_neighbours_stays_in_its_session(lines, data):
    index = indexed(lines)
    view = index.view(None)
    values = np.float32(data.draw(st.lists(st.integers(0, 9), min_size=len(lines), max_size=len(lines))))
    sessions, by_user = view.sessions.tolist(), index.by_user.values.take(view.rows)
    near = [
        [m for m, other in enumerate(sessions) if other == own and 0 < abs(m - n) <= 8]
        for n, own in enumerate(sessions)
    ]
    faded = [max((values[m] / 2 ** abs(m - n) for m in others), default=0) for n, others in enumerate(near)]
    assert best_around(values, view, fading=0.5).tolist() == faded
    if lines:
        bursts = [(side[0], list(run)) for side, run in groupby(range(len(lines)), lambda n: (sessions[n], by_user[n]))]
        answered = [0] * len(bursts[0][1])
        for (session, before), (own, burst) in pairwise(bursts):
            answered += [values[before].max() * (session == own)] * len(burst)
        assert best_of_burst_before(values, view, by_user).tolist() == answered


def test_a_deep_search_is_shown_the_part_of_a_long_line_that_is_closest():
    filler, remark = "The committee met again and went over the usual points. " * 8, "I must never eat walnuts."
    for text, words, cosines in [(filler + remark + " " + filler, "nuts", 0.5), (filler * 90 + remark, "walnut", 0)]:
        pieces = pieces_to_encode(text, is_reply=False)
        passage = passage_of(text, pieces, np.array([cosines * (remark in piece) for piece in pieces]), words)
        assert remark in passage and len(passage) <= LONGEST


def test_a_cross_encoder_that_finds_nothing_leaves_the_order_as_it_was():
    candidates = [Candidate(key, 5 - key / 10, True, False) for key in range(4)]
    assert blend(candidates, np.array([-11.0, -10, -9])) == candidates
    assert [one.key for one in blend(candidates, np.array([-11.0, -10, 2]))] == [2, 0, 1, 3]


def test_only_a_companions_longer_sentences_are_encoded_in_brief():
    text = "Oh, that is so good to hear, and I hope that your cello is in tune!"
    assert pieces_to_encode(text, is_reply=True) == ["good hear I hope your cello tune"]
    assert pieces_to_encode(text, is_reply=False) == [text]
    assert pieces_to_encode("How is it?", is_reply=True) == ["How is it?"]
