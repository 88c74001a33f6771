"""Erasure reaches a profile that an LLM wrote, in every version and whatever words the LLM chose."""

import json

import pytest

from companions.accounts.models import Person
from tests.export_samples import exported
from tests.memory_admin.erasure.scanning import caches_hold, columns_holding
from tests.people import settle
from tests.screens import signed_in_as

# The LLM's own word for the town, which no search for the person's words would find.
ALLUSION = "arctic"
DELETIONS = {
    "the memory": lambda me: me.forget("Tromsø"),
    "the person": lambda me: me.call("DELETE"),
}


def write(call):
    """Prose from the facts that it is given. Extraction is left to the built-in reader."""
    if "paragraph" not in call.system:
        return "No JSON here."
    sentences = {"Tromsø": "They live in arctic Tromsø.", "jazz": "They love jazz."}
    return " ".join(sentence for word, sentence in sentences.items() if word in call.everything)


@pytest.mark.parametrize("deletion", DELETIONS)
def test_no_version_door_or_later_request_holds_what_was_deleted(
    me, admin, llm, deletion, django_capture_on_commit_callbacks
):
    llm.otherwise = write
    me.agree("I live in Tromsø.")
    me.agree("I love jazz.", first=2)
    assert [ALLUSION in one.prose for one in me.person.profiles.all()] == [True, True]
    screen = signed_in_as(admin)

    def everywhere():
        pages = [screen.get("/collective/", {"user": "u-owner", "version": version}).text for version in (1, 2)]
        if not Person.objects.filter(pk=me.pk).exists():
            return pages
        return [*pages, me.told("desk"), json.dumps(me.call("GET", "/collective")), exported(me).decode()]

    assert all(ALLUSION in text for text in everywhere())
    asked = len(llm.calls)
    with django_capture_on_commit_callbacks(execute=True):
        DELETIONS[deletion](me)
    # In the request, before any worker has run.
    assert not any(ALLUSION in text for text in everywhere())
    assert not columns_holding(ALLUSION) and not caches_hold(ALLUSION)
    settle()
    assert not any("Tromsø" in call.everything for call in llm.calls[asked:])
    if deletion == "the memory":
        assert me.call("GET", "/collective")["profile"]["text"] == "They love jazz."
