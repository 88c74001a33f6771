"""A line that ends a memory without denying it. The reader's verdict is pinned, so that the rules around it show."""

from datetime import timedelta

import pytest

from companions.language.facts import implied
from memory_admin.work.endings import STILL_NEWS
from tests.people import day

STATED, ENDING = "I have a big credit card debt", "I sold my motorbike and settled up with the bank"


@pytest.fixture
def asked(monkeypatch):
    """The facts that the reader was asked about. It says that each has ended."""
    facts = []

    def certain(pairs, _bearing, _network):
        facts.extend(" ".join(pair.texts).split(" = ")[1] for pair in pairs)
        return [1.0] * len(pairs)

    monkeypatch.setattr(implied, "bearings_of", certain)
    return facts


def ended(me):
    return [one["text"] for one in me.memories("replaced") if one["reason"] == "ended"]


@pytest.mark.parametrize("order", [1, -1])
def test_it_ends_what_was_said_before_it_whichever_arrives_first(me, asked, order):
    for text, at in [(STATED, day(0)), (ENDING, day(5))][::order]:
        me.say("lena", text, at)
    assert ended(me) == [STATED] and "debt" not in me.told("marcus", "How is my debt?")


@pytest.mark.parametrize("order", [1, -1])
def test_it_spares_what_was_said_after_it(me, asked, order):
    for text, at in [(ENDING, day(0)), (STATED, day(5))][::order]:
        me.say("lena", text, at)
    assert STATED in me.texts() and STATED not in asked


def test_lines_of_one_instant_count_in_their_order(me, asked):
    lines = [{"role": "user", "text": text, "at": day(0).isoformat()} for text in (STATED, ENDING)]
    me.call("POST", "/messages", {"conversation": "c", "companions": ["lena"], "messages": lines}, wait=True)
    assert ended(me) == [STATED]
    me.say("lena", STATED, day(0), "c")
    assert ended(me) == []


def test_it_invalidates_the_collective_fact(me, asked):
    me.agree("I work as a bank teller")
    me.say("lena", ENDING, day(5))
    assert me.facts() == [] and me.events().count("discrepancy") == 1


def test_a_name_an_allergy_or_a_taste_is_never_asked_about_nor_is_a_line_with_no_news(me, asked):
    for text in ("My name is Ottilie Banks", "I'm allergic to motor oil", "I love motorbikes"):
        me.say("lena", text, day(0))
    me.say("lena", ENDING, day(1))
    me.say("lena", STATED, day(2))
    me.say("lena", "Which bank has the best credit card?", day(3))
    assert asked == [] and len(me.texts()) >= 4


@pytest.mark.parametrize(("later", "ends"), [(STILL_NEWS / 2, False), (STILL_NEWS + timedelta(days=1), True)])
def test_fresh_news_is_spared(me, asked, later, ends):
    me.say("lena", "I work at a bank now", day(0))
    me.say("lena", ENDING, day(0) + later)
    assert bool(ended(me)) == ends


def test_marking_its_conversation_as_a_story_brings_the_memory_back(me, asked):
    me.say("lena", STATED, day(0))
    me.say("lena", ENDING, day(5), "tale")
    assert ended(me) == [STATED]
    me.call("PUT", "/conversations/tale/fiction", {"fiction": True})
    assert me.texts() == [STATED]


def test_a_line_off_the_record_ends_nothing_that_arrives_later(me, asked):
    me.call("PUT", "", {"memory_enabled": False})
    me.say("lena", ENDING, day(5))
    me.call("PUT", "", {"memory_enabled": True})
    me.say("lena", STATED, day(0))
    assert me.texts() == [STATED]
