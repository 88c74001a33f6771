import uuid
from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from hypothesis import given, settings
from hypothesis import strategies as st

from collective import passes
from collective.models import DailyCount, OrganizationRollup, PersonRollup
from companions.accounts.models import Person
from memory_admin.actions.organizations import set_promotable
from memory_admin.queue.models import Job, Signal
from memory_admin.work import upkeep
from memory_admin.work.pipeline import work_once
from tests.people import Someone, day, settle

STATEMENTS = ["I live in Lisbon.", "Vivo en Lisboa.", "I live in Porto.", "I love jazz.", "I hate jazz."]


def standing(someone):
    """The active facts, whatever words they happen to be in."""
    return sorted(
        (f["text"].replace("Vivo en Lisboa", "I live in Lisbon"), sorted(f["agents"]), f["sessions"], f["confidence"])
        for f in someone.facts()
    )


@settings(max_examples=8)
@given(
    said=st.lists(
        st.tuples(st.sampled_from(STATEMENTS), st.sampled_from(["lena", "marcus", "desk", "lena+marcus"])),
        min_size=4,
        max_size=8,
    ),
    chance=st.randoms(use_true_random=False),
)
def test_order_of_arrival_and_batching_do_not_change_the_active_facts_and_a_deep_pass_agrees(
    organization, said, chance
):
    calm, hectic = (Someone(Person.objects.create(organization=organization, user_id=uuid.uuid4().hex)) for _ in "ab")
    lines = [(who, text, day(number)) for number, (text, who) in enumerate(said)]
    for line in lines:
        calm.say(*line)
    for line in chance.sample(lines, len(lines)):
        hectic.say(*line, wait=chance.random() < 0.5)
    settle()
    before, events = standing(hectic), hectic.events()
    hectic.call("POST", "/passes", {"kind": "deep"}, wait=True)
    assert standing(calm) == before == standing(hectic)
    assert hectic.events() == events


def test_the_trace_tells_the_life_of_a_fact_without_its_words(me):
    me.agree("I live in Lisbon.")
    me.say("sofia", "J'habite à Lisbonne.", day(2))
    me.say("lena", "I moved to Porto.", day(3))
    assert me.events() == [
        *("promoted", "profile_regenerated"),
        "reinforced",
        *("discrepancy", "invalidated", "profile_regenerated"),
    ]
    [fact] = me.facts("invalidated")
    assert (fact["reason"], fact["sessions"]) == ("contradicted", 3)
    trace = me.client.get("/api/v1/trace").content.decode()
    assert "Lisbon" not in trace and "Porto" not in trace + str(me.call("GET", "/collective"))


def test_evidence_from_before_a_contradiction_stays_spent_when_the_newer_fact_is_deleted(me):
    me.say("lena", "I live in Lisbon.", day(0))
    me.say("lena", "I live in Porto.", day(5))
    me.forget("Porto")
    me.say("marcus", "I live in Lisbon.", day(2))
    assert not me.memories()
    me.say("sofia", "I live in Lisbon.", day(6))
    assert me.texts() == ["I live in Lisbon"] and not me.facts()


def test_losing_a_witness_lowers_confidence_and_the_fact_stays(me):
    me.call("PUT", "/companions/mine", {"name": "Mine"})
    me.say("mine", "I love jazz.", day(0))
    me.say("lena", "I love jazz.", day(1))
    [before] = me.facts()
    me.call("DELETE", "/companions/mine")
    settle()
    [after] = me.facts()
    assert after["confidence"] < before["confidence"] and after["agents"] == ["lena"]


def test_a_fact_with_no_evidence_left_falls_though_its_memory_stays(me):
    for number, slug in enumerate(["one", "two"]):
        me.call("PUT", f"/companions/{slug}", {"name": slug})
        me.say(slug, "I love jazz.", day(number))
    me.call("POST", "/memories", {"text": "I love jazz."})
    for slug in ("one", "two"):
        me.call("DELETE", f"/companions/{slug}")
    settle()
    assert [fact["reason"] for fact in me.facts("invalidated")] == ["no_evidence"] and me.memories()


def test_a_memory_added_by_hand_is_no_witness(me):
    me.call("POST", "/memories", {"text": "I love jazz."})
    me.say("lena", "I love jazz.", day(1))
    assert len(me.memories()) == 1 and not me.facts()


def test_changing_the_promotable_categories_takes_facts_down_and_up(me, organization):
    me.say("desk", "I love jazz.", day(0))
    me.say("travel", "I love jazz.", day(1))
    assert "jazz" in me.told("lena")
    set_promotable(organization, ["identity"])
    assert "jazz" not in me.told("lena")
    settle()
    assert [fact["reason"] for fact in me.facts("invalidated")] == ["not_promotable"]
    set_promotable(organization, ["preference"])
    settle()
    assert len(me.facts()) == 1


def test_a_contradicted_fact_leaves_the_context_before_any_pass(me, monkeypatch):
    me.agree("I live in Lisbon.")
    me.person.profiles.update(prose="They live in Lisbon.")
    monkeypatch.setattr("memory_admin.work.pipeline.run_pass", lambda person, deep: False)
    me.say("desk", "I moved to Porto.", day(5))
    assert me.facts()
    assert not any(
        city in me.told(who, "Where do I live?") for who in ("lena", "sofia") for city in ("Lisbon", "Porto")
    )


def test_with_the_module_off_no_pass_runs_and_it_catches_up_afterwards(me, settings):
    me.agree("I love chess.")
    settings.COLLECTIVE_MEMORY_ENABLED = False
    entries = me.person.trace.count()
    me.agree("I love jazz.", first=2)
    me.forget("chess")
    settle()
    assert me.person.trace.count() == entries and "jazz" in me.told("sofia")
    assert me.call("POST", "/passes", {"kind": "deep"}, wait=True)["status"] == "disabled"
    settings.COLLECTIVE_MEMORY_ENABLED = True
    upkeep.sweep()
    settle()
    assert [fact["text"].rstrip(".") for fact in me.facts()] == ["I love jazz"] and "invalidated" in me.events()


def test_the_nightly_pass_runs_once_a_day_and_skips_idle_people(me):
    def deep_passes():
        upkeep.nightly()
        settle()
        return me.person.trace.filter(details__kind="deep").count()

    def next_night():
        Signal.objects.update(at=Signal.objects.get(name="nightly").at - timedelta(days=1))

    me.agree("I love jazz.")
    assert deep_passes() == 1
    next_night()
    assert deep_passes() == 1
    me.say("sofia", "I love jazz.", day(3))
    assert deep_passes() == 1
    next_night()
    assert deep_passes() == 2


def test_notes_leave_no_sign_in_the_collective_layer(me):
    me.say("doc", "I live in Lisbon.")
    me.call("POST", "/notes", {"companion": "doc", "kind": "goal", "text": "Walk daily", "consent": True})
    call_command("runpass", "deep", verbosity=0)
    me.forget("Walk")
    settle()
    assert not me.person.trace.exists() and not PersonRollup.objects.exists()


def test_an_incremental_pass_reads_only_what_is_new(me):
    def cost():
        me.person.memories.filter(text__contains="jazz").update(to_review=True)
        with CaptureQueriesContext(connection) as queries:
            passes.run_pass(me.person)
        return len(queries), me.person.trace.latest("pk").details["counts"]

    me.agree("I love jazz.")
    short = cost()
    me.agree("I live in Lisbon. I work as a nurse. I'm allergic to peanuts. I love chess.", first=3)
    assert len(me.facts()) == 5 and cost() == short == (short[0], {"checked": 1})


def test_a_failing_pass_backs_off_shows_as_failing_and_holds_nobody_up(me, teammate, monkeypatch):
    review = passes._review

    def failing(person, *rest):
        return review(person, *rest) if person.pk == teammate.pk else 1 / 0

    with monkeypatch.context() as patch:
        patch.setattr(passes, "_review", failing)
        line = {"role": "user", "text": "I love jazz."}
        body = {"conversation": "c", "companions": ["lena"], "messages": [line]}
        refused = me.send("POST", "/messages", body, wait=True)
        assert refused.status_code == 503 and "ZeroDivisionError" in refused.json()["detail"]
        assert me.person.rollup.failing == "ZeroDivisionError" and not work_once()
        Someone(teammate).agree("I love chess.")
        assert teammate.facts.count() == 1
    Job.objects.update(due_at=day(0))
    settle()
    assert me.person.rollup.failing == "" and not Job.objects.exists()


def test_roll_ups_equal_what_a_scan_would_count(me, teammate, organization):
    other = Someone(teammate)
    me.agree("I love jazz. I live in Lisbon.")
    other.agree("I love chess.")
    me.forget("jazz")
    settle()
    assert OrganizationRollup.objects.values_list("people", "facts", "profiles").get() == (2, 2, 2)
    other.call("DELETE")
    assert OrganizationRollup.objects.values_list("people", "facts", "profiles").get() == (1, 1, 1)
    assert sum(DailyCount.objects.values_list("count", flat=True)) == organization.trace.count()


def test_the_command_refuses_a_person_who_is_not_there(organization):
    with pytest.raises(Exception, match="match nobody"):
        call_command("runpass", "deep", user="nobody", stderr=StringIO())
