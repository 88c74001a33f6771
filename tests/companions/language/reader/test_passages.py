import re

from hypothesis import given
from hypothesis import strategies as st

from companions.language.reader.passages import LONGEST_PASSAGE, Turn, passages

TEXTS = st.one_of(
    st.text(), st.lists(st.sampled_from(["tea", "é", ".", ",", "\n", ">", "x" * 90]), max_size=200).map(" ".join)
)


@given(TEXTS, st.lists(st.builds(Turn, TEXTS, st.booleans()), max_size=5))
def test_every_word_of_a_line_is_read_once_in_a_short_passage_and_no_earlier_word_is(text, before):
    found = list(passages(text, before))
    read = "".join(word for passage in found for word in passage.texts[passage.first :])
    assert re.sub(r"\s", "", read) == re.sub(r"[\s\ufe0f\u200d]", "", text)
    assert all(0 < len(one.words) - one.first <= LONGEST_PASSAGE and one.first < 30 for one in found)


def test_the_end_of_a_long_question_is_shown_with_who_asked_it():
    [passage] = passages("Tartu", [Turn("well " * 100 + "where do you live?", own=False)])
    assert passage.texts[1] == "<" and passage.texts[-7:] == ["where", "do", "you", "live", "?", ">", "Tartu"]


@given(TEXTS, st.data())
def test_a_passage_is_narrowed_to_whole_sentences_that_hold_the_words(text, data):
    for passage in passages(text, [Turn("how so?", own=False)]):
        first = data.draw(st.integers(passage.first, len(passage.words) - 1))
        last = data.draw(st.integers(first, len(passage.words) - 1))
        narrow = passage.around(first, last)
        read = narrow.words[narrow.first :]
        assert set(passage.words[first : last + 1]) <= set(read) <= set(passage.words[passage.first :])
        assert read[-1] == passage.words[-1] or read[-1].text in ".\n!?…"
