"""A rare word goes through every layer, is deleted in each way there is, and is then looked for everywhere."""

import logging
from pathlib import Path

import pytest
from django.apps import apps
from django.contrib.admin.models import ADDITION, LogEntry
from django.db import connection

from companions.accounts.models import Organization, Person
from companions.associations import recording
from memory_admin import erasure
from tests.memory_admin.erasure.scanning import all_rows, caches_hold, columns_holding
from tests.people import Someone, day, settle

pytestmark = pytest.mark.django_db(transaction=True)

WORD, STEM = "Zanzibar", "zanzib"
LOG = "conversations_message.text"
MEMORY = {"memories_memory.text", "memories_memory.frame", "memories_observation.text"}
EVERYONE = ("lena", "marcus", "sofia", "desk", "doc")


def warm_caches(me):
    """What everyone is told, in new conversations and in those that exist."""
    places = [(slug, "new") for slug in EVERYONE]
    places += [(c["companions"][0], c["id"]) for c in me.call("GET", "/conversations")["items"]]
    me.search("ferry")
    told = [me.told(slug, "Where do I live, and what about the ferry?", place) for slug, place in places]
    return " ".join(told + [me.call("POST", "/openers", {"companion": slug})["text"] for slug in EVERYONE]).lower()


@pytest.fixture
def plant(me, caplog, capfd, client):
    caplog.set_level(logging.INFO)

    def plant(first="lena", second="marcus"):
        client.force_login(me.person)
        me.say(first, f"I live in {WORD}.", day(0), "home", id="m1")
        me.say(first, f"{WORD} is lovely!", day(0, 1), "home", id="m2", role="companion")
        me.say(first, f"Ugh, the ferry timetable for {WORD} just changed again.", day(0, 2), "home", id="m3")
        me.say(second, f"Vivo en {WORD}.", day(1), "other", id="m4")
        me.say("sofia", "I love jazz.", day(2), id="m5")
        me.call("POST", "/passes", {"kind": "deep"}, wait=True)
        # What an LLM would have written.
        me.person.profiles.update(prose=f"They live in {WORD}.")
        me.person.summaries.filter(conversation__client_id="home").update(prose=f"All about {WORD}.")
        assert STEM in warm_caches(me) and caches_hold(STEM)
        layers = {column.partition(".")[0] for column in columns_holding(STEM)}
        assert layers >= {
            *("conversations_message", "conversations_topic", "conversations_summary", "collective_profile"),
            *("memories_memory", "memories_observation", "associations_event", "associations_snapshot"),
        }

    yield plant
    assert STEM not in (caplog.text + "".join(capfd.readouterr())).lower()


@pytest.fixture(autouse=True)
def _snapshot_after_every_line(monkeypatch):
    monkeypatch.setattr(recording, "SNAPSHOT_EVERY", 1)
    monkeypatch.setattr(recording, "CHECK_EVERY", 1)


def assert_survives_only_in(allowed, me=None):
    """In the request, and still once the workers have rebuilt what they rebuild."""
    assert columns_holding(STEM) == allowed and not caches_hold(STEM)
    if not allowed and connection.vendor == "sqlite":
        database = Path(connection.settings_dict["NAME"])
        assert not [file for file in database.parent.glob(f"{database.name}*") if WORD.encode() in file.read_bytes()]
    settle()
    assert columns_holding(STEM) == allowed
    if me:
        assert STEM not in warm_caches(me) + str(me.call("GET", "/collective")).lower()


def test_deleting_the_memory_leaves_the_word_in_the_owners_log_alone(me, plant):
    plant()
    me.forget(WORD)
    assert_survives_only_in({LOG}, me)
    assert len(me.search(WORD)) == 4 and me.texts() == ["I love jazz"]
    assert [(fact["text"], fact["reason"]) for fact in me.facts("invalidated")] == [("", "erased")]


def test_deleting_all_memories_does_the_same(me, plant):
    plant()
    me.call("DELETE", "/memories")
    assert_survives_only_in({LOG}, me)
    assert not me.memories(None)


def test_correcting_the_memory_does_the_same(me, plant):
    plant()
    me.call("PUT", f"/memories/{me.memory(WORD)['id']}", {"text": "I live in Bergen"})
    assert_survives_only_in({LOG}, me)


@pytest.mark.parametrize(
    "paths", [[f"/messages/m{n}" for n in (1, 2, 3, 4)], ["/conversations/home", "/conversations/other"]]
)
def test_deleting_the_lines_leaves_the_memory_and_deleting_that_too_leaves_nothing(me, plant, paths):
    plant()
    for path in paths:
        me.call("DELETE", path)
    assert_survives_only_in(MEMORY | {"collective_profile.prose"})
    me.forget(WORD)
    assert_survives_only_in(set(), me)
    me.say("lena", f"I live in {WORD}.", day(0), "home", id="m1")
    assert_survives_only_in(set(), me)


def test_deleting_the_companions_who_alone_heard_it_leaves_nothing(me, plant):
    for slug in ("one", "two"):
        me.call("PUT", f"/companions/{slug}", {"name": slug.title(), "persona": f"A guide to {WORD}"})
    plant("one", "two")
    for slug in ("one", "two"):
        me.call("DELETE", f"/companions/{slug}")
    assert_survives_only_in(set(), me)


def test_deleting_a_note_leaves_nothing(me):
    me.call("POST", "/notes", {"companion": "doc", "kind": "goal", "text": f"Visit {WORD}", "consent": True})
    assert STEM in warm_caches(me)
    me.forget(WORD)
    assert_survives_only_in(set(), me)


def test_deleting_the_person_leaves_no_row_of_theirs(me, plant, admin, teammate):
    Someone(teammate).agree("I love chess.")
    plant()
    me.call("DELETE", "/messages/m5")
    me.forget("jazz")
    me.call("POST", "/sign-in-links")
    me.with_personal_key("lena")
    LogEntry.objects.log_actions(admin.pk, [me.person], ADDITION)
    me.call("DELETE")
    assert_survives_only_in(set())
    assert not columns_holding("u-owner") and not columns_holding("olivia")
    assert not [table for table, row in all_rows() if me.pk in (row.get("person_id"), row.get("owner_id"))]
    assert teammate.facts.count() == 1


def test_deleting_the_organization_leaves_no_row_at_all(me, plant, organization):
    plant()
    erasure.delete_organization(organization)
    assert_survives_only_in(set())
    ours = [model for model in apps.get_models() if not model.__module__.startswith("django.")]
    assert [model for model in ours if model.objects.exists()] == [] and {Person, Organization} <= set(ours)
