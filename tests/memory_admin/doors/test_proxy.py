"""The protocol: what reaches the LLM, and what comes back."""

import json
from http.client import HTTPConnection

import httpx
import openai
import pytest

from companions.language.echo import CLOSE, OPEN
from memory_admin.context.prompt import PREAMBLE
from tests.scripted_llm import MODEL, Reply
from tests.services import eventually


@pytest.fixture
def connect(server, chats):
    return lambda key: openai.OpenAI(base_url=f"{server.url}/v1", api_key=key, max_retries=0)


@pytest.fixture
def create(connect, ana):
    client = connect(ana.key())
    return lambda *messages, model="lena", **more: client.chat.completions.create(
        model=model, messages=messages, **more
    )


def user(content):
    return {"role": "user", "content": content}


def test_the_models_are_the_companions_that_the_key_reaches(connect, ana, organization_key):
    ana.call("PUT", "/companions/pip", {"name": "Pip"})
    listed = [
        {model.id for model in connect(key).models.list()} for key in (organization_key, ana.key(), ana.key("desk"))
    ]
    assert {"lena", "desk"} <= listed[0] == listed[1] - {"pip"} and "pip" in listed[1] and listed[2] == {"desk"}
    assert connect(ana.key()).models.retrieve("pip").name == "Pip"
    with pytest.raises(openai.AuthenticationError):
        connect("wrong").models.list()


def test_a_turn_is_logged_answered_from_memory_and_its_reply_logged(create, ana, chats):
    ana.say("marcus", "I am allergic to peanuts.")
    chats.queue("I love sushi.")
    system = {"role": "system", "content": "I live in Oslo."}
    reply = create(system, user("I live in Lisbon. What can I eat?"), user="x", extra_body={"top_k": 3})
    assert (reply.model, reply.choices[0].message.content, reply.usage.total_tokens) == ("lena", "I love sushi.", 18)

    sent = chats.last
    assert sent.system.startswith("I live in Oslo.") and "peanuts" in sent.system and len(sent.messages) == 2
    assert (sent.body["model"], sent.body["top_k"], "user" in sent.body) == (MODEL, 3, False)
    assert sent.headers["authorization"] == "Bearer the-operators-key" and "map_" not in str(sent.headers)
    assert ana.log()[1] == ["I live in Lisbon. What can I eat?", "I love sushi."]
    assert ana.texts() == ["I am allergic to peanuts", "I live in Lisbon"]


def test_an_agent_is_told_only_its_own_and_a_psychologist_its_duty(create, ana, chats):
    ana.say("lena", "I live in Lisbon.")
    create(user("Where is home?"), model="desk")
    assert "Lisbon" not in chats.last.everything
    create({"role": "system", "content": "Be brief."}, user("I work as a nurse."), model="psy-clara")
    assert "not a licensed professional" in chats.last.system and ana.texts() == ["I live in Lisbon"]


def test_an_organization_key_names_the_person_in_the_body_or_a_header(connect, organization_key, ana, ben):
    create = connect(organization_key).chat.completions.create
    create(model="lena", messages=[user("Ana here")], user=ana.id)
    headers = {"X-OpenWebUI-User-Id": ben.id, "X-OpenWebUI-Chat-Id": "c-1"}
    create(model="lena", messages=[user("Ben here")], extra_headers=headers)
    assert (ana.log()[0][0], ben.log()[0][0], ben.conversations()[0]["id"]) == ("Ana here", "Ben here", "c-1")
    with pytest.raises(openai.BadRequestError, match="name the person"):
        create(model="lena", messages=[user("Who?")])


def test_a_wrong_model_is_refused_and_nothing_is_logged(create, connect, ana):
    with pytest.raises(openai.NotFoundError) as refused:
        create(user("Hello"), model="gpt-4o")
    assert refused.value.code == "model_not_found"
    with pytest.raises(openai.PermissionDeniedError):
        connect(ana.key("desk")).chat.completions.create(model="lena", messages=[user("Hello")])
    assert ana.log() == []


@pytest.mark.parametrize(
    "messages",
    [None, [], ["hi"], [{"content": "hi"}], [user(7)], [user("a\x00")], [user("\ud800")], [user("x" * 200_001)]],
)
def test_bad_messages_are_refused_by_name(server, ana, messages):
    body, headers = json.dumps({"model": "lena", "messages": messages}), {"Authorization": f"Bearer {ana.key()}"}
    refused = httpx.post(f"{server.url}/v1/chat/completions", content=body, headers=headers, trust_env=False)
    assert refused.status_code == 400 and refused.json()["error"]["param"].startswith("messages")
    assert ana.log() == []


def test_a_stream_passes_through_and_is_logged_whole(create, ana, chats):
    chats.queue(Reply(pieces=["Olá", "\u2028", " mundo\n"]))
    chunks = list(create(user("Hello"), stream=True, stream_options={"include_usage": True}))
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks[:-1]) == "Olá\u2028 mundo\n"
    assert chunks[-1].usage.total_tokens == 18 and {chunk.model for chunk in chunks} == {"lena"}
    assert ana.log() == [["Hello", "Olá\u2028 mundo\n"]]


def test_tools_and_pictures_pass_through_and_teach_nothing(create, ana, chats):
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    asked = user([{"type": "text", "text": "Whose house is this?"}, picture])
    tools = [{"type": "function", "function": {"name": "look", "parameters": {"type": "object"}}}]
    chats.queue(Reply(tool_calls=[("look", {"at": "house"})]), "A friend's.")
    call = create(asked, tools=tools).choices[0].message.to_dict()
    result = {"role": "tool", "tool_call_id": "call_0", "content": "I live in Oslo."}
    create(asked, call, result, tools=tools)
    assert chats.last.messages[1:] == [asked, call, result] and chats.last.body["tools"] == tools
    assert ana.log() == [["Whose house is this?", "A friend's."]] and ana.texts() == []


def test_our_context_is_stripped_when_it_comes_back(create, ana, chats):
    block = f"{OPEN}\n{PREAMBLE}\n- I live in Tromsø.\n{CLOSE}"
    create({"role": "system", "content": block}, user(f"{block}\nI love jazz."))
    assert "Tromsø" not in chats.last.everything and chats.last.everything.count(OPEN) == 1
    assert ana.log()[0][0] == "I love jazz." and ana.texts() == ["I love jazz"]


def test_documents_that_a_front_end_wraps_round_the_turn_are_not_the_persons_words(create, ana, chats):
    create(user("### Task:\nUse the context.\n<context>\nI live in Oslo.\n</context>\n\nI love jazz."))
    assert "Oslo" in chats.last.said and ana.texts() == ["I love jazz"]


def test_a_front_ends_jobs_are_answered_without_memory_and_not_logged(create, ana, chats):
    create(user("I live in Tromsø."))
    ana.forget("Tromsø")
    log = ana.log()
    quoted = "USER: I live in Tromsø.\nASSISTANT: Oh.\nUSER: I love jazz."
    job = f"### Task:\nWrite a title.\n<chat_history>\n{quoted}\n</chat_history>"
    create(user(job), seed=1)
    assert "jazz" in chats.last.said and "Tromsø" not in chats.last.said and OPEN not in chats.last.everything
    create(user("I love jazz."), seed=1, extra_headers={"X-OpenWebUI-Task": "tags_generation"})
    assert ana.log() == log and len(chats.calls) == 3
    create(user("### Task:\nFix my essay."), metadata={"task": "support"})
    assert len(ana.log()) == len(log) + 1


@pytest.mark.parametrize("stream", [False, True])
def test_the_llms_error_comes_back_and_the_retry_is_logged_once(create, ana, chats, stream):
    chats.queue(Reply("Slow down.", status=429, headers={"Retry-After": "7"}))
    with pytest.raises(openai.RateLimitError, match="Slow down") as refused:
        create(user("I live in Lisbon."), stream=stream)
    assert refused.value.response.headers["Retry-After"] == "7" and ana.log() == [["I live in Lisbon."]]
    create(user("I live in Lisbon."))
    assert ana.log() == [["I live in Lisbon.", "Reply number 2."]]


@pytest.mark.parametrize(
    "reply", [Reply("Bad key the-operators-key", status=401), Reply(raw=b"<html>"), Reply("Hi", drop_after=0)]
)
def test_an_llm_that_is_set_up_wrongly_or_down_is_a_502(create, chats, reply):
    chats.queue(reply)
    with pytest.raises(openai.InternalServerError, match="LLM") as refused:
        create(user("Hello"))
    assert refused.value.status_code == 502 and "the-operators-key" not in refused.value.response.text


def test_a_stream_that_breaks_off_ends_in_an_error(create, ana, chats):
    chats.queue(Reply("One two three", drop_after=2))
    with pytest.raises(openai.APIError, match="broke off"):
        list(create(user("Count"), stream=True))
    assert ana.log() == [["Count", "One two"]]


def test_a_client_that_leaves_mid_stream_stops_the_llm(create, ana, chats):
    chats.queue(Reply("One two three", hang_after=2))
    with create(user("Count"), stream=True) as stream:
        next(chunk for chunk in stream if chunk.choices[0].delta.content == " two")
    assert chats.last.left.wait(60)
    eventually(lambda: ana.log() == [["Count", "One two"]])


def test_a_client_that_leaves_before_any_answer_stops_the_llm(server, ana, chats):
    chats.queue(Reply("Never", hang_after=0))
    connection = HTTPConnection("127.0.0.1", server.port)
    body = json.dumps({"model": "lena", "messages": [user("Wait")]})
    connection.request("POST", "/v1/chat/completions", body, {"Authorization": f"Bearer {ana.key()}"})
    eventually(lambda: chats.calls and chats.last.hanging.is_set())
    connection.close()
    assert chats.last.left.wait(60) and ana.log() == [["Wait"]]


def test_more_streams_than_database_connections_hold_nobody_up(create, ana, chats):
    chats.queue(*[Reply("One two", hang_after=1)] * 6)
    streams = [create(user(f"Question {n}"), stream=True) for n in range(6)]
    assert len(ana.log()) == 6
    for stream in streams:
        stream.close()
    assert all(call.left.wait(60) for call in chats.calls)


def test_a_reply_written_while_its_memory_was_deleted_is_withheld(create, ana, chats):
    ana.say("lena", "I live in Tromsø.")
    memory = ana.memory("Tromsø")["id"]
    chats.queue(lambda: ana.call("DELETE", f"/memories/{memory}") or "In Tromsø.")
    create(user("Where is home?"))
    assert [line["withheld"] for line in ana.lines()[1]] == [False, True]
