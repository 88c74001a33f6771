"""What the person asks of their memory in chat is honoured, and can be taken back."""

import pytest

from companions.conversations.cast import find_companion
from memory_admin.actions.agents import Agent, log_line
from tests.people import day, settle
from tests.screens import link_in, signed_in_as, text_of


def requests(me):
    return me.call("GET", "/requests")["items"]


def take_back(me):
    [asked] = requests(me)
    me.call("DELETE", f"/requests/{asked['id']}")
    settle()


@pytest.mark.parametrize(
    "asking",
    ["forget what I said about the bassoon", "can you forget that I play the bassoon?", "olvida lo del bassoon"],
)
def test_forgetting_stops_a_memory_being_told_and_destroys_nothing(me, asking):
    me.agree("I play the bassoon")
    me.talk("lena", "c", ("user", asking), ("lena", "Fine, no more bassoon."), at=day(2))

    assert me.memory("bassoon")["reason"] == "forgotten"
    assert len(me.memory("bassoon")["sources"]) == 2
    assert "bassoon" not in me.told("lena", "Which instrument do I play?")
    assert "bassoon" not in str(me.call("GET", "/collective"))
    take_back(me)
    assert [fact["text"] for fact in me.facts()] == me.texts() == ["I play the bassoon"]


def test_forget_that_is_about_the_line_before(me):
    me.talk(
        "lena", "c", ("user", "I live in Graz"), ("user", "I play the bassoon"), ("user", "Please forget I said that.")
    )
    assert me.texts() == ["I live in Graz"]


@pytest.mark.parametrize(
    "lines",
    [
        ["don't save this, but I play the bassoon"],
        ["please don't store what I'm about to say", "I play the bassoon"],
    ],
)
def test_what_is_not_to_be_remembered_is_neither_learnt_nor_recalled(me, lines):
    for minute, text in enumerate(lines):
        me.say("lena", text, day(0, minute), "c")
    me.say("lena", "The bassoon is safe with me.", day(0, 5), "c", role="companion")
    me.say("lena", "I live in Graz", day(0, 6), "c")
    assert me.texts(None) == ["I live in Graz"]
    assert "bassoon" not in me.told("lena", "Which instrument do I play?")


def test_a_line_is_learnt_after_all_when_the_request_is_taken_back(me):
    me.say("lena", "don't save this, but I play the bassoon")
    take_back(me)
    assert (me.texts(), requests(me)) == (["I play the bassoon"], [])


def test_remember_keeps_what_would_otherwise_pass_but_never_a_secret(me):
    me.say("lena", "please remember that the stopcock is behind the boiler")
    me.say("lena", "please remember that my password is Xk29!plomb")
    assert ["stopcock" in text for text in me.texts()] == [True]


def test_an_avoided_subject_is_named_in_every_context_and_its_memories_stay_out(me):
    me.say("lena", "My brother Osric is a blacksmith", day(0))
    me.say("lena", "please stop bringing up my brother", day(1))
    me.say("marcus", "please stop bringing up my brother", day(2))
    me.say("lena", "Osric rang again about the anvil", day(3))

    told = me.told("lena", "What does a smith do with an anvil?")
    assert "Don't bring up my brother" in told
    assert "Osric" not in told and "blacksmith" not in told
    assert me.facts() == []
    me.call("DELETE", f"/requests/{requests(me)[0]['id']}")
    assert "blacksmith" in me.told("lena", "What does my brother do?")


@pytest.mark.parametrize(
    "lines", [["this is confidential: I'm learning Finnish"], ["I'm learning Finnish", "keep that confidential please"]]
)
def test_what_is_said_in_confidence_is_private(me, lines):
    me.talk("desk", "c", *(("user", text) for text in lines))
    me.say("travel", "I'm learning Finnish", day(1))
    assert me.memory("Finnish")["private"] and me.facts() == []
    assert "Finnish" in me.told("desk", "What am I learning?")


def test_the_page_lists_what_was_asked_and_deletes_it_for_good(me):
    me.talk("lena", "c", ("user", "I play the bassoon"), ("user", "forget what I said about the bassoon"))
    client = signed_in_as(me.person)
    assert "You asked to forget it" in text_of(client.get("/settings/memory/"))
    page = client.get("/settings/memory/requests/")
    assert "forget what I said" in text_of(page) and "Restore" in text_of(page)

    client.post(link_in(page, "Delete"))
    assert (me.memories(None), requests(me)) == ([], [])
    assert list(me.person.messages.values_list("text", "withheld")) == [("I play the bassoon", True)]


def test_a_forgotten_subject_is_not_recalled_from_any_line_and_its_hearings_do_not_count_again(me):
    me.say("lena", "I play the bassoon", day(0))
    me.say("lena", "Was that a bassoon I heard?", day(1), role="companion")
    me.say("lena", "forget what I said about the bassoon", day(2))
    assert "bassoon" not in me.told("lena", "What instrument was that?")
    me.say("desk", "I play the bassoon", day(3))
    assert me.facts() == [] and "I play the bassoon" not in me.told("marcus")


def test_a_request_about_its_own_line_leaves_the_line_before_alone(me):
    me.talk("lena", "c", ("user", "I live in Graz"), ("user", "don't save this, but that meeting was a total farce"))
    assert me.texts() == ["I live in Graz"]


def test_restoring_a_forgotten_memory_does_not_put_it_beside_its_successor(me):
    me.talk(
        "lena", "c", ("user", "I live in Graz"), ("user", "Please forget I said that."), ("user", "I live in Turin")
    )
    take_back(me)
    assert (me.texts(), me.memory("Graz")["reason"]) == (["I live in Turin"], "contradicted")


def test_an_expiry_given_with_a_line_leaves_its_request_alone(me):
    person = me.person
    agent = Agent(person, find_companion(person, "lena"))
    asking = "please stop bringing up my brother"
    _new, [asked] = log_line(agent, "c", "user", asking, line_id=None, expires_at=day(9000), fiction=False)
    assert asked.expires_at is None
