import json
import random

import pytest
from django.db.models import Sum

from collective.models import DailyCount, OrganizationRollup
from companions.accounts.models import Person
from companions.associations.declarations import declare
from companions.conversations.cast import find_companion, organization_companions, put_companion
from companions.conversations.topics import mark_topic
from memory_admin.actions.organizations import create_organization
from tests.export_samples import exported, imported, upload
from tests.people import Someone, day, settle


@pytest.fixture
def life(me):
    """A person with some of everything."""
    me.call("PUT", "", {"timezone": "Europe/Oslo", "language": "fr"})
    for slug in ("pip", "unused"):
        me.call("PUT", f"/companions/{slug}", {"name": slug.title(), "persona": "Cheerful"})
    me.agree("I live in Lisbon.")
    me.agree("I live in Porto.", first=2)
    me.agree("I play the oboe.", first=4)
    me.forget("oboe")
    me.say("pip", "I am allergic to walnuts.", day(6), "snacks", session="morning", metadata={"via": "phone"})
    me.call("DELETE", f"/messages/{me.say('sofia', 'I am allergic to walnuts.', day(7), 'snack-talk')}")
    me.call("DELETE", "/conversations/snack-talk")
    me.say("lena+pip", "Shall we plan the allotment together?", day(8), "group")
    me.say("lena+pip", "Gladly!", day(8, 1), "group", role="companion", companion="pip")
    me.say("desk", "I work as a surveyor.", day(9))
    me.say("doc", "I dread the quarterly reviews.", day(10), "therapy")
    me.call("POST", "/notes", {"companion": "doc", "kind": "goal", "text": "Walk after lunch", "consent": True})
    me.call("POST", "/memories", {"text": "I love marzipan."})
    me.call("POST", "/memories", {"text": "I am on a juice fast.", "expires_at": day(900).isoformat()})
    me.call("PUT", f"/memories/{me.memory('marzipan')['id']}/private", {"private": True})
    me.talk("lena", "asked", ("user", "I speak Greek."), ("user", "Please forget that I speak Greek."), at=day(10))
    me.talk(
        "lena",
        "car",
        ("user", "I drive a Saab."),
        ("lena", "You drive a Saab."),
        ("user", "No, that's wrong."),
        at=day(10),
    )
    me.say("lena", "I quit smoking last week.", day(10))
    me.say("lena", "I have my driving test on Friday.", day(10))
    me.say("lena", "I am the queen of Port Sallow.", day(10), "tale")
    me.call("PUT", "/conversations/tale/fiction", {"fiction": True})
    me.say("lena", "Let's play: you are a smuggler.", day(10), "misread")
    me.call("PUT", "/conversations/misread/fiction", {"fiction": False})
    me.call("PUT", "", {"memory_enabled": False})
    me.say("lena", "I keep a ferret.", day(11))
    me.call("PUT", "", {"memory_enabled": True})
    declare(me.person, find_companion(me.person, "pip"), kind="relation", term="walnut", other="squirrel")
    mark_topic(me.person, me.person.topics.get(phrase__contains="allotment").pk, pinned=True)
    settle()
    return me


@pytest.fixture
def elsewhere(db):
    """Someone on a server that has none of those companions."""
    return Someone(Person.objects.create(organization=create_organization("elsewhere"), user_id="u-new"))


def essence(someone):
    """The export, less what belongs to the server: row ids, times of arrival, and the passes that it ran."""
    local = {"number", "message_number", "received_at", "imported"}

    def portable(value):
        if isinstance(value, dict):
            kept = {key: one for key, one in value.items() if key not in local}
            is_row_id = {key for key in ("id", "fact", "message") if isinstance(kept.get(key), int)}
            return {key: portable(one) for key, one in kept.items() if key not in is_row_id}
        return sorted(map(portable, value), key=repr) if isinstance(value, list) else value

    export = json.loads(exported(someone))
    export["person"] = {name: export["person"][name] for name in ("name", "timezone", "language", "memory_enabled")}
    export["trace"] = [entry for entry in export["trace"] if entry["event"] != "pass_completed"]
    export["profiles"] = [profile | {"facts": len(profile["facts"])} for profile in export["profiles"]]
    for fact in export["facts"]:
        fact["evidence"] = [(one["companion"], one["session"], one["at"]) for one in fact["evidence"]]
    not_restored = ("exported_at", "imports", "keys", "access_log", "deletion_secrets")
    return {name: portable(rows) for name, rows in export.items() if name not in not_restored}


def test_an_export_round_trips_whole_to_another_server(life, elsewhere, small_batches):
    report = imported(elsewhere, exported(life), companion=None)
    assert report["skipped"] == {}
    before, after = essence(life), essence(elsewhere)
    for section in before:
        assert before[section] and after[section] == before[section], section
    assert elsewhere.person.memories.get(text__contains="Saab").ended_by.text == "No, that's wrong."
    assert elsewhere.person.messages.get(text__contains="smoking").tells_a_change
    assert "surveyor" not in elsewhere.told("lena", "What is my job?")
    assert "Walk after lunch" in elsewhere.told("doc")
    organization = elsewhere.person.organization
    assert OrganizationRollup.objects.get(pk=organization.pk).facts == len(elsewhere.facts()) == 2
    counted = DailyCount.objects.filter(organization=organization).aggregate(all=Sum("count"))["all"]
    assert counted == elsewhere.person.trace.count()

    again = imported(elsewhere, exported(life))
    assert (again["conversations"], again["messages"], again["memories"]) == (0, 0, 0)
    assert essence(elsewhere) == after


def test_an_export_with_its_keys_sorted_and_one_cut_off_first_restore_the_same(life, teammate, elsewhere):
    export = exported(life)
    imported(Someone(teammate), json.dumps(json.loads(export), sort_keys=True, indent=2).encode("utf-16"))
    assert "cut off" in upload(elsewhere, export[: export.index(b'"topics"') - 300], companion=None).json()["detail"]
    imported(elsewhere, export)
    assert essence(Someone(teammate)) == essence(elsewhere) == essence(life)


def test_nothing_deleted_since_the_export_comes_back(life):
    export = exported(life)
    life.forget("Porto")
    life.forget("lunch")
    life.call("DELETE", "/conversations/therapy")
    for slug in ("pip", "unused"):
        life.call("DELETE", f"/companions/{slug}")
    life.call("PUT", "", {"timezone": "Asia/Tokyo"})
    settle()
    before = essence(life)
    assert imported(life, export)["skipped"]["deleted"] == 6
    assert essence(life) == before


def test_a_personal_key_alters_no_companion_of_the_organization_and_exposes_nothing_private(life, elsewhere):
    organization = elsewhere.person.organization_id
    put_companion(organization, "doc", name="Chatty Doc", kind="companion")
    before = list(organization_companions(organization).values())
    report = imported(elsewhere.with_personal_key(), exported(life), companion=None)
    assert list(organization_companions(organization).values()) == before
    assert report["skipped"].keys() == {"no_companion", "trace"}
    assert not any(word in exported(elsewhere) for word in (b"quarterly", b"surveyor", b"lunch"))
    assert {fact["text"] for fact in elsewhere.facts()} == {fact["text"] for fact in life.facts()}


def test_a_psychologist_stays_one_where_a_companion_has_its_slug(life, elsewhere):
    put_companion(elsewhere.person.organization_id, "doc", name="Chatty Doc", kind="companion")
    imported(elsewhere, exported(life), companion=None)
    assert elsewhere.person.conversations.get(client_id="therapy").cast.get().kind == "psychologist"
    assert "quarterly" not in elsewhere.told("doc", "quarterly reviews")


def test_restored_memories_join_and_yield_to_those_already_there(me, teammate):
    me.say("lena", "I live in Lisbon.", day(0))
    me.say("desk", "I work as a surveyor.", day(9))
    me.say("lena", "I am allergic to walnuts.", day(1))
    other = Someone(teammate)
    other.say("marcus", "I live in Porto.", day(5))
    other.say("marcus", "I work as a baker.", day(5))
    other.say("marcus", "I'm allergic to walnuts.", day(5))
    imported(other, exported(me))
    assert sorted(other.texts()) == ["I live in Porto", "I work as a surveyor", "I'm allergic to walnuts"]
    assert [fact["agents"] for fact in other.facts()] == [["lena", "marcus"]]
    assert "surveyor" not in other.told("lena", "What is my job?")
    other.forget("walnuts")
    assert imported(other, exported(me))["memories"] == 0


def test_a_newer_export_carries_a_contradiction_whose_successor_was_deleted(me, teammate):
    other = Someone(teammate)
    me.say("lena", "I live in Lisbon.", day(0))
    imported(other, exported(me))
    me.say("lena", "I live in Porto.", day(1))
    me.forget("Porto")
    imported(other, exported(me))
    assert (other.texts(), other.texts("replaced")) == ([], ["I live in Lisbon"])


def test_lines_not_yet_learnt_from_are_learnt_after_the_move_and_memory_stays_off(me, teammate):
    other = Someone(teammate)
    me.say("lena", "I live in Lisbon.", wait=False)
    me.call("PUT", "", {"memory_enabled": False})
    imported(other, exported(me))
    assert not other.person.memory_enabled
    other.call("PUT", "", {"memory_enabled": True})
    settle()
    assert other.texts() == ["I live in Lisbon"]


def test_the_export_holds_no_credential_and_nobody_elses_words(me, teammate):
    Someone(teammate).say("lena", "I keep a ferret.")
    key = me.with_personal_key().key
    export = exported(me).decode()
    assert len(json.loads(export)["keys"]) == 1
    assert not any(secret in export for secret in (key, me.person.keys.get().digest, "password", "ferret"))


def test_an_edited_export_is_restored_in_part_and_never_crashes(life):
    export, chance = exported(life), random.Random(7)
    junk = [None, "", "\0", "x" * 300, -1, 10**30, 1.5, [], {}, [None], True, "doc", "0001-01-01T00:00:00+23:00"]

    def damaged(value):
        if chance.random() < 0.02:
            return chance.choice(junk)
        if isinstance(value, dict):
            return {key: damaged(one) for key, one in value.items()}
        return [*map(damaged, value), *value[:1]] if isinstance(value, list) else value

    for number in range(4):
        someone = Someone(Person.objects.create(organization=life.person.organization, user_id=f"u-{number}"))
        sections = json.loads(export)
        edited = {name: rows if name in ("format", "version") else damaged(rows) for name, rows in sections.items()}
        assert imported(someone, json.dumps(edited).encode())["state"] == "done"
        assert "ferret" not in someone.told("lena")


def test_a_conversation_with_no_lines_is_restored_once(me, elsewhere):
    me.say("lena", "Hello there.")
    me.call("DELETE", f"/messages/{me.say('lena+marcus', 'Oops', conversation='emptied')}")
    export = exported(me)
    assert imported(elsewhere, export, companion=None)["conversations"] == 2
    assert essence(elsewhere)["conversations"] == essence(me)["conversations"]
    elsewhere.call("DELETE", "/conversations/emptied")
    assert imported(elsewhere, export, companion=None)["conversations"] == 0
