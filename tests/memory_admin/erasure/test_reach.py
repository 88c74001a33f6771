"""How far each deletion goes: far enough to hold, and no further."""

import pytest

from memory_admin.erasure.residue import empty_write_ahead_log
from tests.people import day, settle


@pytest.mark.parametrize(
    ("cast", "between", "source_deleted"),
    [
        ("lena", [], False),
        ("lena", [], True),
        ("lena", [("user", "It is hard.")], False),
        ("lena+marcus", [("marcus", "Oh no.")], False),
    ],
)
def test_the_answers_to_a_forgotten_line_are_withheld(me, cast, between, source_deleted):
    answer = ("lena", "I am so sorry about your mother and her illness.")
    source, *_ = me.talk(cast, "c", ("user", "My mother has dementia."), *between, answer)
    assert "sorry about" in me.told("lena", "Why so sorry?", "c")
    if source_deleted:
        me.call("DELETE", f"/messages/{source}")
    me.forget("dementia")
    settle()
    assert "mother" not in me.told("lena", "Why so sorry?", "c")


def test_the_persons_next_line_is_no_answer(me):
    me.say("lena", "I love jazz.", day(0), "c")
    me.say("lena", "I love hiking.", day(0, 1), "c", wait=False)
    me.forget("jazz")
    settle()
    assert me.texts() == ["I love hiking"]


def test_lines_queued_at_a_deletion_are_held_back_until_a_worker_has_read_them(me):
    question = "¿Soy alérgica al maní? What about the ladder?"
    me.say("lena", "I am allergic to peanuts.", day(0))
    me.say("lena", "Soy alérgica al maní.", day(1), wait=False)
    me.say("lena", "Ugh, the wind just knocked over the ladder.", day(2), wait=False)
    me.forget("peanuts")
    assert "maní" not in me.told("lena", question)
    settle()
    assert "maní" not in me.told("lena", question) and "knocked" in me.told("lena", question)


@pytest.mark.parametrize("whole_conversation", [False, True])
def test_a_deleted_line_resent_without_its_id_stays_deleted(me, whole_conversation):
    line = me.say("lena", "I live in Tromsø.", day(0), "c")
    me.forget("Tromsø")
    me.call("DELETE", "/conversations/c" if whole_conversation else f"/messages/{line}")
    me.say("lena", "I live in Tromsø.", day(0), "c")
    assert not me.texts() and not me.search("Tromsø")
    me.say("lena", "I live in Tromsø.", day(1), "c")
    assert me.texts() == ["I live in Tromsø"]


def test_a_lines_metadata_goes_with_it(me):
    line = me.say("lena", "I live in Lisbon.", metadata={"thread": "moving out"})
    me.call("DELETE", f"/messages/{line}")
    assert me.memory("Lisbon")["metadata"] is None


def test_a_fact_that_only_a_deleted_companion_heard_again_is_replaced_once_more(me):
    me.call("PUT", "/companions/mine", {"name": "Mine"})
    for number, (companion, city) in enumerate([("lena", "Lisbon"), ("lena", "Porto"), ("mine", "Lisbon")]):
        me.say(companion, f"I live in {city}.", day(number))
    me.call("DELETE", "/companions/mine")
    assert me.memory("Lisbon")["status"] == "replaced"


def test_a_deletion_of_many_parts_empties_the_write_ahead_log_once(me, django_capture_on_commit_callbacks):
    me.call("PUT", "/companions/mine", {"name": "Mine"})
    me.say("mine", "I live in Lisbon.")
    with django_capture_on_commit_callbacks() as callbacks:
        me.call("DELETE", "/companions/mine")
    assert callbacks.count(empty_write_ahead_log) == 1
