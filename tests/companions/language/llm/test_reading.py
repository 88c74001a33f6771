import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from companions.language.llm.reading import ReasoningFilter, find_list, without_reasoning

ITEMS = [{"text": 'a "}" and a ]'}, {"text": "b"}]
ANSWER = json.dumps({"facts": ITEMS})


@pytest.mark.parametrize(
    "text",
    [
        ANSWER,
        f"```json\n{ANSWER}\n```",
        f"Sure! As in [1], {{here}} it is: {ANSWER} Anything else?",
        f'You asked for {{"facts": []}}, so: {ANSWER}',
        f'<think>Maybe {{"facts": [{{"text": "no"}}]}}</think>{ANSWER}',
        f'Maybe {{"facts": [</think>\n{ANSWER}',
        json.dumps(ITEMS),
    ],
)
def test_the_answer_is_found_among_fences_prose_and_reasoning(text):
    assert find_list(without_reasoning(text), "facts") == ITEMS


@pytest.mark.parametrize(
    "text", ["", "No facts.", '{"facts": null}', '{"facts": [1]}', f"<think>{ANSWER}", '{"a":' * 100_000], ids=range(6)
)
def test_what_holds_no_answer_is_not_taken_for_an_empty_one(text):
    assert find_list(without_reasoning(text), "facts") is None


def test_no_cut_off_answer_passes_for_a_shorter_one():
    assert all(find_list(ANSWER[:end], "facts") in (None, ITEMS) for end in range(len(ANSWER)))


@given(
    st.sampled_from(["", "<think>a < b</think>", "\n<thinking>\n\n</thinking>\n", "<think>a</think> <think>b</think>"]),
    st.sampled_from(["Hello <b>you</b>", "<3 you", "<this> is it"]),
    st.sets(st.integers(0, 60)),
)
def test_reasoning_is_held_back_wherever_a_stream_is_cut(reasoning, answer, cuts):
    text, edges, reader = reasoning + answer, sorted(cuts), ReasoningFilter()
    pieces = [text[start:end] for start, end in zip([0, *edges], [*edges, None], strict=True)]
    assert "".join(map(reader.feed, pieces)) == answer
