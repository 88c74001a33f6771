"""Histories that began elsewhere, and replies that come out of order."""

from itertools import permutations

import pytest

from companions.errors import Invalid
from memory_admin.actions.turns.history import keyed_digest


def test_an_unanswered_copy_of_a_withheld_line_does_not_bring_its_memory_back(app, me):
    me.say("lena", "I live in Tromsø.")
    me.forget("Tromsø")
    app.send("I live in Tromsø.", "Are you there?", reply=">Yes.")
    app.send("Are you there?", ">Yes.", "I live in Tromsø.", "Hello?")
    assert app.memories() == [] and not me.person.messages.filter(text__contains="Tromsø", withheld=False).exists()


def test_an_unanswered_copy_of_a_logged_line_is_no_second_witness(app, me):
    me.say("marcus", "I live in Lisbon.")
    app.send("I live in Lisbon.", "I love jazz.")
    assert app.memories() == ["I live in Lisbon", "I love jazz"] and me.facts() == []


def test_a_regenerated_reply_does_not_stop_other_histories_from_being_logged(app, me):
    for reply in (">A kestrel.", ">A wren."):
        app.send("Name a bird.", reply=reply)
    app.send("About cats", ">Cats purr.", "Why?")
    assert me.person.messages.filter(text__in=["About cats", "Cats purr."], off_record=True).count() == 2


@pytest.mark.parametrize("order", list(permutations(range(3))), ids=str)
def test_the_last_retry_keeps_its_reply_whichever_is_answered_first(app, order):
    app.send("Hello", reply=">Hi.")
    tries = [app.ask("Hello", ">Hi.", "Name a bird.") for _ in order]
    for n in order:
        tries[n].log_reply(f"Bird {n}")
    assert app.log() == ["Hello", "Hi.", "Name a bird.", "Bird 2"]


def test_a_slow_reply_is_not_logged_after_the_chat_has_gone_on_from_its_retry(app):
    slow = app.ask("Name a bird.")
    app.send("Name a bird.", reply=">A wren.")
    app.send("Name a bird.", ">A wren.", "Why?", reply=">It sings.")
    slow.log_reply("A kestrel.")
    assert app.log() == ["Name a bird.", "A wren.", "Why?", "It sings."]


def test_a_slow_reply_comes_back_if_the_person_goes_on_from_it(app):
    slow = app.ask("Name a bird.")
    app.send("Name a bird.", reply=">A wren.")
    slow.log_reply("A kestrel.")
    app.send("Name a bird.", ">A kestrel.", "Why?", reply=">It hovers.")
    assert app.log() == ["Name a bird.", "A kestrel.", "Why?", "It hovers."]


def test_turns_that_the_first_release_stored_are_still_known(owner, settings):
    settings.SECRET_KEY, owner.pk = "secret", 1
    assert keyed_digest(owner, "person", "Hello") == "6303ae8aeceab67e33ffd69fc6df92fe"


@pytest.mark.parametrize(("headers", "fields"), [({"X-Fiction": "true"}, {}), ({}, {"fiction": True})])
def test_a_chat_marked_as_a_story_is_logged_and_teaches_nothing(app, headers, fields):
    app.headers = headers
    app.send("I live in Lisbon.", **fields)
    assert "fiction" not in app.exchange.body and app.me.person.conversations.get().fiction
    assert app.own_words() == ["I live in Lisbon."] and app.memories() == []


@pytest.mark.parametrize(
    ("headers", "fields"),
    [
        ({}, {"temperature": 1e999}),
        ({"X-Task": "title"}, {"stop": "\ud800"}),
        ({"X-Fiction": "1"}, {}),
        ({}, {"fiction": "no"}),
    ],
)
def test_a_request_that_cannot_be_read_or_sent_on_is_refused_and_logs_nothing(app, headers, fields):
    app.headers = headers
    with pytest.raises(Invalid):
        app.ask("Hello", **fields)
    assert app.log() == []
