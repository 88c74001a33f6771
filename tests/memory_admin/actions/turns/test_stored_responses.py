"""What a stored response brings to the LLM, with no client having sent it."""

from datetime import timedelta

import pytest
from django.utils import timezone

from memory_admin.actions.access import caller_for
from memory_admin.actions.turns.exchange import begin_exchange
from memory_admin.actions.turns.stored_responses import UnknownResponse
from memory_admin.doors.proxy.responses_input import response_request
from memory_admin.work import upkeep
from tests.memory_admin.actions.turns.conftest import message


def respond(app, *texts, after=None, reply="Noted.", calls=(), to="lena"):
    """Gives the response's id."""
    body = {"model": to, "user": app.me.person.user_id, "input": list(map(message, texts))}
    caller = caller_for(app.me.key)
    request = response_request(caller, {}, body | {"previous_response_id": after})
    app.exchange = begin_exchange(caller, request)
    app.exchange.log_reply(reply, calls)
    return request.store_as


def test_a_history_that_joins_another_companions_chat_brings_none_of_its_other_lines(app, me):
    app.send(*app.send("My divorce keeps me awake.", to="doc"), "Thanks", to="doc")
    app.me = me.with_personal_key("desk")
    respond(app, "And then?", after=respond(app, "Thanks", "Plan my week.", to="desk"), to="desk")
    assert "divorce" not in app.sent
    assert app.forwarded == ["Plan my week.", "Noted.", "And then?"]


def test_forks_that_go_on_with_the_same_words_stay_apart(app):
    start = respond(app, "Hello")
    forks = {word: respond(app, word, after=start) for word in ("Cats", "Dogs")}
    forks = {word: respond(app, "Go on", after=last, reply=f"On {word}.") for word, last in forks.items()}
    for word, last in forks.items():
        respond(app, "Why?", after=last)
        assert app.forwarded == ["Hello", "Noted.", word, "Noted.", "Go on", f"On {word}.", "Why?"]


@pytest.mark.parametrize("in_flight", [False, True], ids=["stored", "being written"])
def test_tool_calls_go_when_the_line_that_they_serve_is_withheld(app, me, in_flight):
    calls = [{"id": "1", "type": "function", "function": {"name": "weather", "arguments": '{"city": "Tromsø"}'}}]
    calling = respond(app, "I live in Tromsø.", reply="", calls=calls)
    app.forget("Tromsø")
    if in_flight:
        me.person.stored_responses.all().delete()
        app.exchange.log_reply("", calls)
    assert not me.person.stored_responses.exists()
    with pytest.raises(UnknownResponse):
        respond(app, {"type": "function_call_output", "call_id": "1", "output": "Snow"}, after=calling)


def test_an_expired_response_is_removed_overnight(app, me):
    old, new = (respond(app, "#Be kind.", text) for text in ("One", "Two"))
    me.person.stored_responses.filter(uid=old).update(at=timezone.now() - timedelta(days=31))
    upkeep.nightly()
    assert me.person.stored_responses.get().uid == new
