"""Plans, stays and expiry. Day 0 is Monday 2 March 2026."""

from datetime import timedelta

import pytest

from tests.people import day

EXAM = "I have my driving test on Friday"


def told(me, days, companion="marcus"):
    return me.told(companion, "What is going on in my life?", now=day(days).isoformat())


def opener(me, days):
    return me.call("POST", "/openers", {"companion": "marcus", "now": day(days).isoformat()})["text"]


def follow_ups(me, days, companion="marcus"):
    found = me.call("GET", "/follow-ups", companion=companion, now=day(days).isoformat())["items"]
    return [one["phase"] for one in found]


@pytest.mark.parametrize("text", [EXAM, "el viernes tengo el examen de conducir", "je passe mon permis vendredi"])
def test_a_plan_is_told_as_coming_then_as_just_past_and_then_expires(me, text):
    me.say("lena", text, day(0))
    assert "coming: Fri 2026-03-06" in told(me, 1)
    assert "just past: Fri 2026-03-06" in told(me, 6)
    assert "2026-03-06" not in told(me, 20)
    assert [follow_ups(me, days) for days in (1, 6, 20)] == [["coming"], ["just past"], []]


def test_expiry_is_worked_out_for_each_request_and_never_stored(me):
    me.say("lena", EXAM, day(0))
    [expired] = me.memories("replaced")
    assert (expired["reason"], expired["starts_at"][:10]) == ("expired", "2026-03-06")
    assert len(me.call("GET", "/memories", status="current", now=day(1).isoformat())["items"]) == 1
    assert me.person.memories.get().status == "current"


def test_a_plan_never_rises_and_is_not_another_days_plan(me):
    me.say("lena", EXAM, day(0))
    me.say("marcus", EXAM, day(1))
    me.say("marcus", EXAM, day(14))
    assert [memory["starts_at"][:10] for memory in me.memories(None)] == ["2026-03-06", "2026-03-20"]
    assert me.facts() == []


def test_a_stay_replaces_no_home_and_ends_when_they_said(me):
    me.say("lena", "I live in Graz", day(0))
    me.say("lena", "I'm staying in Turin for three weeks", day(1))
    assert me.texts() == ["I live in Graz"]
    assert me.memory("Turin")["ends_at"].startswith((day(1) + timedelta(weeks=3)).date().isoformat())
    assert "under way" in told(me, 10)


def test_first_messages_prefer_a_plan_and_do_not_repeat_themselves(me):
    me.say("lena", EXAM, day(0))
    me.say("lena", "I play the bassoon", day(1))
    before, again, once_more, after = opener(me, 2), opener(me, 2), opener(me, 2), opener(me, 6)
    assert "driving test" in before and "coming up" in before
    assert "bassoon" in again
    assert "driving test" not in once_more and "bassoon" not in once_more
    assert "driving test" in after and "How did it go" in after


def test_follow_ups_keep_to_who_is_told_what(me):
    me.say("desk", EXAM, day(0))
    assert (follow_ups(me, 6, "desk"), follow_ups(me, 6, "marcus")) == (["just past"], [])
    me.call("PUT", f"/memories/{me.memory('driving')['id']}/private", {"private": True})
    assert follow_ups(me, 6, "desk") == []


def test_an_expiry_can_be_set_and_lifted_by_hand(me):
    me.agree("I play the bassoon")
    address = f"/memories/{me.memory('bassoon')['id']}"
    me.call("PUT", f"{address}/expiry", {"expires_at": day(5).isoformat()})
    assert "bassoon" in told(me, 4, "sofia") and "bassoon" not in told(me, 6, "sofia")
    assert "bassoon" not in told(me, 4, "desk")
    assert me.call("POST", f"{address}/still-true")["expires_at"] is None
    assert "bassoon" in told(me, 6, "sofia")


def test_adding_a_memory_creates_the_person_unless_it_is_refused(me):
    me.prefix = "/api/v1/users/newcomer"
    assert me.send("POST", "/memories", {"text": " "}).status_code == 422
    assert me.send("GET", "").status_code == 404
    assert me.call("POST", "/memories", {"text": "I play the bassoon"})["status"] == "current"


def test_a_time_in_the_future_counts_as_the_time_of_arrival(me):
    me.say("lena", "I live in Graz", day(15_000))
    me.talk("lena", "now", ("user", "I live in Turin"), at=day(14_000))
    assert me.texts() == ["I live in Turin"]


def test_a_future_time_that_an_earlier_release_stored_does_not_win_for_ever(me):
    me.say("lena", "I live in Graz", day(0))
    me.person.memories.update(said_at=day(15_000))
    me.person.observations.update(said_at=day(15_000))
    me.call("POST", "/memories", {"text": "I live in Turin"})
    assert me.texts() == ["I live in Turin"]
