from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from memory_admin.actions.turns.alignment import Known, align
from memory_admin.actions.turns.messages import without_turns

chats = st.lists(st.sampled_from(["ok", "hi", "yes"]), min_size=1, max_size=20)


def chain(words, first):
    return [Known(first + n, first + n - 1 if n else None, one) for n, one in enumerate(words)]


@given(chats, chats)
def test_a_whole_history_is_matched_to_one_unbroken_chain_however_it_repeats(ours, other):
    matched = align(ours, [*chain(ours, 1), *chain(other, 100)])
    assert [matched[n] - matched[0] for n in range(len(ours))] == list(range(len(ours)))


def test_an_edited_line_is_unknown_and_the_lines_round_it_are_known():
    assert align(["a", "edited", "c"], chain(["a", "b", "c"], 1)) == {0: 1, 2: 3}


@given(st.lists(st.booleans(), min_size=1, max_size=6), st.data())
def test_whatever_is_taken_out_the_history_stays_one_that_servers_accept(exchanges, data):
    messages = [{"role": "system", "content": "rules"}]
    for n, uses_tool in enumerate(exchanges):
        messages.append({"role": "user", "content": f"<asked {n}>"})
        if uses_tool:
            messages.append({"role": "assistant", "content": f"<calling {n}>", "tool_calls": [{"id": n}]})
            messages.append({"role": "tool", "tool_call_id": n, "content": "result"})
        messages.append({"role": "assistant", "content": f"<answered {n}>"})
    spoken = [place for place, message in enumerate(messages) if message["role"] in ("user", "assistant")]
    places = data.draw(st.sets(st.sampled_from(spoken)))
    kept = without_turns([*messages, {"role": "user", "content": "now"}], places)

    assert not any(messages[place]["content"] in str(kept) for place in places)
    assert all(
        messages[place]["content"] in str(kept) for place in set(spoken) - places if messages[place]["role"] == "user"
    )
    assert [message["role"] for message in kept[:2]] == ["system", "user"] and kept[-1]["content"].endswith("now")
    for one, following in pairwise(kept):
        assert one["role"] != following["role"]
        assert ("tool_calls" in one) == (following["role"] == "tool")


@given(st.lists(st.booleans(), min_size=1, max_size=5), st.data())
def test_taking_turns_out_never_puts_a_system_note_after_the_assistant(notes, data):
    messages = []
    for has_note in notes:
        roles = ["user", "system", "assistant"] if has_note else ["user", "assistant"]
        messages += [{"role": role, "content": role} for role in roles]
    places = data.draw(st.sets(st.sampled_from([n for n, one in enumerate(messages) if one["role"] != "system"])))
    roles = [one["role"] for one in without_turns([*messages, {"role": "user", "content": "now"}], places)]
    assert ("assistant", "system") not in pairwise(roles) and roles.count("system") == sum(notes)
