"""The client gives its lines no ids, and apps send them again and again."""

import pytest

from companions.accounts.locking import locked
from companions.memories.notebook import change_memories

TROMSO = "I live in Tromsø."


def post(someone, *texts, **ids):
    """The person's lines, and the assistant's, which start with >."""
    messages = [{"role": "assistant" if text[0] == ">" else "user", "content": text} for text in texts]
    body = {"messages": messages, "user_id": someone.person.user_id, **ids}
    return someone.client.post("/mem0/v3/memories/add/", body, "application/json")


def add(someone, *texts, **ids):
    assert post(someone, *texts, **ids).status_code == 200


def logged(someone):
    return list(someone.person.messages.order_by("number").values_list("text", flat=True))


@pytest.mark.parametrize("window", [2, 3, 4, 5, 100])
def test_a_window_of_any_size_logs_each_line_once(me, window):
    chat = ["Hi", ">Hello", "ok", ">Fine", "Cats?", ">Fine", "ok", ">Sure", "ok", ">Sure", "Bye", ">Bye"]
    for end in range(2, len(chat) + 1, 2):
        add(me, *chat[max(end - window, 0) : end])
    assert logged(me) == chat


def test_a_window_brings_back_no_deleted_memory_or_line(me):
    chat = ["Hi", ">Hello", TROMSO, ">Nice", "Zanzibar", ">What?", "Bye"]
    add(me, *chat[:5])
    me.forget("Tromsø")
    me.call("DELETE", f"/messages/{me.person.messages.get(text='Zanzibar').client_id}")
    add(me, *chat[:3])
    add(me, *chat[2:5])
    add(me, *chat[2:])
    assert me.texts() == [] and logged(me) == [text for text in chat if text != "Zanzibar"]
    add(me, "Bye", ">Wait", TROMSO)
    assert me.texts() == ["I live in Tromsø"]


def test_a_call_that_is_retried_with_its_reply_adds_only_the_reply(me):
    add(me, "Hi", ">Hello", "Cats?")
    add(me, "Hi", ">Hello", "Cats?", ">Yes")
    add(me, ">Yes")
    assert logged(me) == ["Hi", ">Hello", "Cats?", ">Yes", ">Yes"]


def test_a_history_handed_to_another_agent_teaches_nothing_deleted_or_off_the_record(me):
    history = [TROMSO, ">Tromsø is lovely!", "I work as a nurse.", ">I see"]
    add(me, *history[:2], agent_id="lena", run_id="r")
    me.forget("Tromsø")
    me.call("PUT", "", {"memory_enabled": False})
    add(me, *history, agent_id="lena", run_id="r")
    me.call("PUT", "", {"memory_enabled": True})
    add(me, *history, "I love jazz.", agent_id="desk", run_id="r")
    assert me.texts() == ["I love jazz"]
    told = me.told("desk", "Tromsø nurse")
    assert "Tromsø" not in told and "nurse" not in told


def test_a_history_handed_to_another_agent_revives_nothing_that_was_asked_to_be_forgotten(me):
    history = [TROMSO, ">Nice"]
    add(me, *history, agent_id="lena", run_id="r")
    with locked(person := me.person):
        change_memories(person, [person.memories.get().pk], status="replaced", reason="forgotten")
    add(me, *history, "I love jazz.", agent_id="desk", run_id="r")
    assert me.texts() == ["I love jazz"]


def test_text_that_cannot_be_stored_is_refused_in_a_shared_run(me):
    add(me, "Hi", agent_id="lena", run_id="r")
    assert post(me, "a\ud800", agent_id="desk", run_id="r").status_code == 400
