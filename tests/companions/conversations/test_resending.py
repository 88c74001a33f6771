"""What was sent before is recognised in one way, whichever door it came by."""

from hypothesis import given
from hypothesis import strategies as st

from companions.accounts.deletion_marks import mark_deleted
from companions.conversations.content_ids import IN_CALLS, IN_FILES, ContentIds
from companions.conversations.log import Line
from companions.conversations.resending import new_lines, recognise, with_content_ids

texts = st.lists(st.sampled_from(["ok", "Hi", "Cats?"]), max_size=12)


def test_ids_are_spelt_as_the_first_release_spelt_them():
    in_files, in_calls = ContentIds(), ContentIds(IN_CALLS)
    assert [in_files.next("chat", "It’s  ok"), in_files.next("chat", "It's ok")] == [
        "0ec13122677b2829cf57de16ec89d8b1",
        "c4c93e884370ac2a40ffe3b5779d5c3a",
    ]
    assert [in_calls.next("mem0", "user", "ok") for _ in range(2)] == [
        "mem0-a996d900e7b96c9c7a66520133bd5347-0",
        "mem0-a996d900e7b96c9c7a66520133bd5347-1",
    ]


@given(texts, st.sampled_from([IN_FILES, IN_CALLS]), st.integers(0, 12))
def test_every_line_has_its_own_id_which_other_words_leave_alone(lines, spelling, position):
    def named(some):
        ids = ContentIds(spelling)
        return [ids.next(text) for text in some]

    before, after = named(lines), named([*lines[:position], "Something else", *lines[position:]])
    del after[min(position, len(lines))]
    assert len(set(before)) == len(lines) and after == before


def test_stored_and_deleted_ids_are_told_apart_and_are_one_persons(me, teammate):
    kept, gone = me.say("lena", "Hello", wait=False), me.say("lena", "Bye", wait=False)
    me.call("DELETE", f"/messages/{gone}")
    known = recognise(me.person, [kept, gone, "new"])
    assert (known.stored, known.deleted) == ({kept}, {gone}) and "new" not in known
    assert kept not in recognise(teammate, [kept]) and gone not in recognise(teammate, [gone])


def test_a_line_without_an_id_that_the_first_release_deleted_stays_deleted(owner):
    mark_deleted(owner, "message", ["mem0-a996d900e7b96c9c7a66520133bd5347-0"])
    lines = with_content_ids(owner, "mem0", [Line("user", " ok "), Line("user", "Cats?")])
    assert [line.text for line in new_lines(owner, "mem0", [line.id for line in lines], lines).values()] == ["Cats?"]
