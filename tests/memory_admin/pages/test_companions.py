import pytest
from django.urls import reverse
from django.utils import translation

from companions.conversations import psychologists
from companions.conversations.models import Companion
from memory_admin.queue.models import Job
from tests.people import day
from tests.screens import count_queries, signed_in_as, text_of

PAGE, NEW = "/settings/companions/", "/settings/companions/new/"


@pytest.fixture
def client(owner):
    return signed_in_as(owner)


def test_the_list_describes_psychologists_with_their_warning_and_leaves_out_the_retired(client):
    Companion.objects.filter(slug="sofia").update(retired=True)
    text = text_of(client.get(PAGE))
    assert "Cognitive behavioural approach" in text
    assert "no substitute for professional care" in text
    assert "Marcus" in text
    assert "Sofia" not in text


def test_only_a_stock_description_is_translated(monkeypatch):
    monkeypatch.setattr(psychologists, "gettext", lambda text: f"{translation.get_language()}: {text}")
    stock = next(iter(psychologists.PSYCHOLOGISTS.values()))
    with translation.override("fr"):
        assert psychologists.description_of(Companion(persona=stock)) == f"fr: {stock}"
        assert psychologists.description_of(Companion(persona="Delete")) == "Delete"


def test_creating_never_overwrites_a_companion_of_the_same_name(client, owner):
    for name in ("Lena", "Lena", "Zoé", "花子"):
        client.post(NEW, {"name": name})
    slugs = owner.own_companions.order_by("pk").values_list("slug", flat=True)
    assert list(slugs) == ["lena-2", "lena-3", "zoe", "companion"]
    assert client.post(NEW, {"name": " "}).status_code == 422


def test_editing_changes_the_name_and_persona_and_keeps_the_slug(client, me):
    client.post(NEW, {"name": "Pip", "persona": "Cheerful"})
    client.post(reverse("companion-edit", args=["pip"]), {"name": "Pippa", "persona": "Dry.\r\nBrief."})
    assert me.context("pip", "Hi")["instructions"] == "You are Pippa.\n\nDry.\nBrief."


def test_a_companion_for_stories_teaches_nothing_until_that_is_turned_off(client, me):
    client.post(NEW, {"name": "Bard", "fiction": "on"})
    assert "Bard bard For stories" in text_of(client.get(PAGE))
    me.say("bard", "I live in Lisbon.")
    assert me.texts() == []
    client.post(reverse("companion-edit", args=["bard"]), {"name": "Bard"})
    me.say("bard", "I live in Porto.", day(1))
    assert ["Porto" in text for text in me.texts()] == [True]


def test_a_person_turns_their_own_companions_confidentiality_on_and_off(client, me):
    client.post(NEW, {"name": "Pip"})
    me.say("pip", "I live in Lisbon.")
    assert me.call("PUT", "/companions/pip", {"name": "Pip", "confidential": True})["confidential"]
    assert Job.objects.get(person=me.pk).deep_asked
    client.post(reverse("companion-edit", args=["pip"]), {"name": "Pip"})
    assert not me.call("GET", "/companions/pip")["confidential"]


def test_the_confirmation_counts_the_memories_that_then_go(client, me):
    client.post(NEW, {"name": "Pip"})
    me.say("pip", "I live in Lisbon.")
    me.say("pip", "I am vegetarian.", day(1))
    me.say("lena", "I am vegetarian.", day(2))
    delete = reverse("companion-delete", args=["pip"])
    text = text_of(client.get(delete))
    assert "1 memory that only Pip heard goes too" in text
    assert "Its 2 conversations are deleted" in text
    assert "will be withheld" in text and "stays replaced" in text
    assert len(me.texts()) == 2
    client.post(delete)
    assert me.texts() == ["I am vegetarian"]


def test_the_organizations_companions_cannot_be_changed(client):
    for name in ("companion-edit", "companion-delete"):
        assert client.post(reverse(name, args=["lena"]), {"name": "Mine"}).status_code == 404


def test_queries_do_not_grow_with_companions(client):
    few = count_queries(client, PAGE)
    for name in ("Pip", "Bo"):
        client.post(NEW, {"name": name})
    assert count_queries(client, PAGE) == few
