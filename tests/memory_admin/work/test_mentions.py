"""A line that only mentions a known value is a witness, whether it came before the statement or after."""

import pytest

from tests.people import day

STATED, MENTIONED = "I do pottery", "sorry, just got back from my pottery class"


@pytest.mark.parametrize("order", [(STATED, MENTIONED), (MENTIONED, STATED)])
def test_a_mention_to_another_companion_is_a_second_witness(me, order):
    me.say("lena", order[0], day(0))
    me.say("marcus", order[1], day(1))
    assert ["pottery" in fact["text"] for fact in me.facts()] == [True]


@pytest.mark.parametrize(
    "text", ["my sister has taken up pottery", "is pottery older than glass?", "I can't stand pottery", "yes, exactly"]
)
def test_a_mention_of_someone_else_a_question_or_a_denial_is_none(me, text):
    me.say("lena", STATED, day(0))
    me.talk("marcus", "c", ("marcus", "I hear that you like pottery."), ("user", text), at=day(1))
    assert me.facts() == []


def test_naming_a_thing_does_not_show_that_one_wants_it(me):
    me.say("lena", "My dream is to be a pilot", day(0))
    me.say("marcus", "our pilot told me I had to stay in my seat", day(1))
    assert me.memory("pilot") and me.facts() == []


def test_an_earlier_line_that_was_off_the_record_is_no_witness(me):
    me.call("PUT", "", {"memory_enabled": False})
    me.say("marcus", MENTIONED, day(0))
    me.call("PUT", "", {"memory_enabled": True})
    me.say("lena", STATED, day(1))
    assert me.facts() == []
