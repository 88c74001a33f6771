"""Histories that began elsewhere."""

from memory_admin.access import caller_for
from memory_admin.proxy.exchange import prepare
from tests.people import settle


def send(someone, *texts, to="lena", reply="Fine."):
    """The person's lines, and the assistant's, which start with >."""
    messages = [{"role": "assistant" if text[0] == ">" else "user", "content": text} for text in texts]
    body = {"model": to, "user": someone.person.user_id, "messages": messages}
    prepare(caller_for(someone.key), {}, body).log_reply(reply)
    settle()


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
