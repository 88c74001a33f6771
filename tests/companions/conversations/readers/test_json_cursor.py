import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from companions.conversations.readers.json_cursor import OVERSIZED, Cursor
from companions.conversations.readers.problems import Unreadable

values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=4), inner, max_size=4),
    max_leaves=10,
)


def chunked(text, size):
    return Cursor(text[start : start + size] for start in range(0, len(text), size))


def elements(cursor, limit=10_000):
    return [cursor.value(limit) for _ in cursor.elements()]


@given(st.lists(values, max_size=5), st.integers(1, 20), st.booleans())
def test_values_are_the_same_wherever_chunks_end(array, size, escaped):
    assert elements(chunked(json.dumps(array, ensure_ascii=escaped), size)) == array


@given(values, st.integers(1, 20))
def test_skipping_lands_on_the_next_value(value, size):
    cursor = chunked(json.dumps(value) + ' "next"', size)
    cursor.skip()
    assert cursor.value(100) == "next"


@given(st.lists(values, min_size=1, max_size=4), st.data())
def test_every_cut_is_called_a_cut(array, data):
    text = json.dumps(array)
    with pytest.raises(Unreadable, match="cut off"):
        elements(chunked(text[: data.draw(st.integers(1, len(text) - 1))], 7))


def test_damage_is_reported_with_its_line_and_without_its_text():
    with pytest.raises(Unreadable, match=r"^The file is damaged: line 3 is not valid JSON\.$"):
        elements(chunked('[\n{"a": 1},\n{"a": private words},\n{"a": 3}, {"a": 4}]', 5))


def test_a_value_over_the_limit_is_passed_over():
    assert elements(chunked(json.dumps([1, {"a": 'x\\"]' * 500}, 2]), 16), limit=100) == [1, OVERSIZED, 2]


def test_endless_nesting_is_an_error_and_not_a_crash():
    with pytest.raises(Unreadable, match="cut off"):
        Cursor(["[" * 100_000]).value(1 << 20)
