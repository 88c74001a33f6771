"""A line that ends a memory without denying it. The reader's verdict is pinned, so that the rules around it show."""

from datetime import timedelta
from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection
from django.urls import reverse

from companions.language.facts import extraction, implied
from memory_admin.work.endings import STILL_NEWS
from memory_admin.work.relearning import Changes, relearn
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


def test_marking_another_line_of_the_same_instant_as_a_story_does_not(me, asked):
    me.say("lena", STATED, day(0))
    me.say("lena", ENDING, day(5))
    me.say("marcus", "Once upon a time", day(5), "tale")
    me.call("PUT", "/conversations/tale/fiction", {"fiction": True})
    assert ended(me) == [STATED]


def test_nor_does_it_if_the_memory_was_contradicted_since(me):
    me.say("lena", "I live in Graz.", day(0))
    me.talk("lena", "tale", ("lena", "You live in Graz."), ("user", "No, that's wrong."), at=day(1))
    assert ended(me) == ["I live in Graz."]
    me.say("lena", "I live in Linz.", day(2))
    me.call("PUT", "/conversations/tale/fiction", {"fiction": True})
    assert me.texts() == ["I live in Linz"]


def test_an_upgrade_finds_the_line_by_its_time(me, asked):
    me.say("lena", STATED, day(0))
    me.say("lena", ENDING, day(5))
    me.say("lena", "Anyway, good night", day(5))
    me.person.memories.update(ended_by=None)
    migration = import_module("companions.memories.migrations.0003_ending_lines")
    migration.link_ending_lines(apps, SimpleNamespace(connection=connection))
    assert me.person.memories.get(text=STATED).ended_by.text == ENDING


@pytest.mark.parametrize("revive", ["by hand", "in chat"])
def test_a_memory_that_is_true_again_forgets_the_line(me, asked, revive):
    me.say("lena", STATED, day(0))
    line = me.say("lena", ENDING, day(5))
    assert me.person.memories.get(text=STATED).ended_by.client_id == line
    if revive == "in chat":
        me.say("lena", STATED, day(6))
    else:
        me.call("POST", f"/memories/{me.memory('debt')['id']}/still-true")
    assert STATED in me.texts() and me.person.memories.get(text=STATED).ended_by is None


@pytest.mark.parametrize("remove", ["the line", "a memory that it taught"])
def test_the_page_quotes_the_line_until_its_words_are_deleted(me, asked, client, remove):
    client.force_login(me.person)
    me.say("lena", STATED, day(0))
    line = me.say("lena", ENDING, day(5))
    assert f"“{ENDING}”" in client.get(reverse("memory")).text
    if remove == "the line":
        me.call("DELETE", f"/messages/{line}")
    else:
        me.forget("motorbike")
    page = client.get(reverse("memory")).text
    assert "settled up" not in page and "You said otherwise" in page and ended(me) == [STATED]


def test_relearning_counts_it_and_a_dry_run_leaves_it(me, asked, monkeypatch):
    me.say("lena", STATED, day(0))
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(extraction, "_NEWS", 2)
        me.say("lena", ENDING, day(5))
    for dry_run, count, texts in [(True, 1, []), (False, 1, [STATED]), (False, 0, [STATED])]:
        relearn(me.person, changes := Changes(), dry_run=dry_run)
        assert (changes.ended, ended(me)) == (count, texts)
    assert me.person.messages.get(tells_a_change=True).text == ENDING


def test_on_words_alone_nothing_is_asked(me, asked, settings):
    settings.ENCODER = "none"
    me.say("lena", STATED, day(0))
    me.say("lena", ENDING, day(5))
    assert asked == [] and ended(me) == []


def test_a_line_off_the_record_ends_nothing_that_arrives_later(me, asked):
    me.call("PUT", "", {"memory_enabled": False})
    me.say("lena", ENDING, day(5))
    me.call("PUT", "", {"memory_enabled": True})
    me.say("lena", STATED, day(0))
    assert me.texts() == [STATED]
