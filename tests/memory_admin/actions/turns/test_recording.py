"""Histories that began elsewhere, and replies that come out of order."""

from itertools import permutations

import pytest

from memory_admin.actions.access import caller_for
from memory_admin.actions.turns.exchange import prepare
from tests.people import settle


def ask(someone, *texts, to="lena"):
    """The person's lines, and the assistant's, which start with >."""
    messages = [{"role": "assistant" if text[0] == ">" else "user", "content": text} for text in texts]
    body = {"model": to, "user": someone.person.user_id, "messages": messages}
    return prepare(caller_for(someone.key), {}, body)


def send(someone, *texts, to="lena", reply="Fine."):
    ask(someone, *texts, to=to).log_reply(reply)
    settle()


def log_of(someone):
    return list(someone.person.messages.order_by("number").values_list("text", flat=True))


def test_an_unanswered_copy_of_a_withheld_line_does_not_bring_its_memory_back(me):
    me.say("lena", "I live in Tromsø.")
    me.forget("Tromsø")
    send(me, "I live in Tromsø.", "Are you there?", reply=">Yes.")
    send(me, "Are you there?", ">Yes.", "I live in Tromsø.", "Hello?")
    assert me.texts() == [] and not me.person.messages.filter(text__contains="Tromsø", withheld=False).exists()


def test_an_unanswered_copy_of_a_logged_line_is_no_second_witness(me):
    me.say("marcus", "I live in Lisbon.")
    send(me, "I live in Lisbon.", "I love jazz.")
    assert me.facts() == [] and sorted(me.texts()) == ["I live in Lisbon", "I love jazz"]


def test_a_regenerated_reply_does_not_stop_other_histories_from_being_logged(me):
    for reply in ("A kestrel.", "A wren."):
        send(me, "Name a bird.", reply=reply)
    send(me, "About cats", ">Cats purr.", "Why?")
    assert me.person.messages.filter(text__in=["About cats", ">Cats purr."], off_record=True).count() == 2


@pytest.mark.parametrize("order", list(permutations(range(3))), ids=str)
def test_the_last_retry_keeps_its_reply_whichever_is_answered_first(me, order):
    send(me, "Hello", reply=">Hi.")
    tries = [ask(me, "Hello", ">Hi.", "Name a bird.") for _ in order]
    for n in order:
        tries[n].log_reply(f">Bird {n}")
    assert log_of(me) == ["Hello", ">Hi.", "Name a bird.", ">Bird 2"]


def test_a_slow_reply_is_not_logged_after_the_chat_has_gone_on_from_its_retry(me):
    slow = ask(me, "Name a bird.")
    send(me, "Name a bird.", reply=">A wren.")
    send(me, "Name a bird.", ">A wren.", "Why?", reply=">It sings.")
    slow.log_reply(">A kestrel.")
    assert log_of(me) == ["Name a bird.", ">A wren.", "Why?", ">It sings."]


def test_a_slow_reply_comes_back_if_the_person_goes_on_from_it(me):
    slow = ask(me, "Name a bird.")
    send(me, "Name a bird.", reply=">A wren.")
    slow.log_reply(">A kestrel.")
    send(me, "Name a bird.", ">A kestrel.", "Why?", reply=">It hovers.")
    assert log_of(me) == ["Name a bird.", ">A kestrel.", "Why?", ">It hovers."]
