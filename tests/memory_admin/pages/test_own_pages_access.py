"""Who reaches a person's pages: they alone, and through a host app's link nothing that outlasts it."""

import pytest
from django.test import Client
from django.urls import reverse

from companions.accounts.models import Link, Person
from tests.screens import signed_in_as, text_of

PAGES = ["memory", "memory-preview", "memory-delete-all", "history", "history-topics", "companions", "companion-new"]
PAGES += ["account", "account-delete"]
CREDENTIALS = ["account-details", "account-password", "account-keys"]


@pytest.fixture
def addresses(me):
    """Of each thing that the owner has, by the method that uses it."""
    me.call("PUT", "/companions/quill", {"name": "Quillon"})
    me.say("quill", "I live in Tromsø with two huskies.")
    me.with_personal_key()
    person = me.person
    memory, line = person.memories.first().uid, person.messages.get()
    shown = {"memory-sources": memory, "history-conversation": line.conversation_id, "history-line": line.pk}
    steps = {
        "memory-correct": memory,
        "memory-delete": memory,
        "history-delete-line": line.pk,
        "history-delete-conversation": line.conversation_id,
        "companion-edit": "quill",
        "companion-delete": "quill",
        "account-revoke-key": person.keys.get().pk,
    }
    changes = {"memory-still-true": memory, "history-mark-topic": person.topics.get().pk}
    return {
        "get": [reverse(name, args=[key]) for name, key in (shown | steps).items()],
        "post": [reverse(name, args=[key]) for name, key in (steps | changes).items()],
    }


def test_nobody_else_reaches_or_sees_what_is_the_owners(addresses, me, teammate, admin, stranger):
    before = me.memories()
    for other in (teammate, admin, stranger):
        client = signed_in_as(other)
        for method, urls in addresses.items():
            for url in urls:
                assert getattr(client, method)(url, {"mark": "pin", "text": "x", "name": "x"}).status_code == 404, url
        for name in PAGES:
            text = text_of(client.get(reverse(name), {"q": "live"}))
            assert "Tromsø" not in text and "Quillon" not in text, name
    assert me.memories() == before


def test_a_visitor_is_sent_to_sign_in(addresses):
    names = [*PAGES, *CREDENTIALS, "work-status", "settings"]
    for url in [*addresses["get"], *map(reverse, names)]:
        assert Client().get(url).url.startswith(reverse("sign-in")), url
    for url in [*addresses["post"], reverse("memory-switch")]:
        assert Client().post(url).url.startswith(reverse("sign-in")), url


def test_a_host_apps_link_reads_and_erases_but_sets_no_credential(addresses, owner):
    client = signed_in_as(owner, Link.Purpose.OWN_PAGES)
    for url in [*addresses["get"], *map(reverse, PAGES)]:
        assert client.get(url, follow=True).status_code == 200, url
    for url in map(reverse, CREDENTIALS):
        assert client.get(url).status_code == client.post(url).status_code == 403
        assert f'"{url}"' not in client.get(reverse("account")).text
    client.post(reverse("account-delete"), {"sure": "on"})
    assert not Person.objects.filter(pk=owner.pk).exists()
