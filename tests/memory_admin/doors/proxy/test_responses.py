"""`/v1/responses`, through the official SDK."""

import json
import re
from pathlib import Path

import openai
import pytest

from tests.scripted_llm import Reply

TOOLS = [{"type": "function", "name": "look", "parameters": {"type": "object"}, "strict": False}]


@pytest.fixture
def responses(server, ana, chats):
    return openai.OpenAI(base_url=f"{server.url}/v1", api_key=ana.key(), max_retries=0).responses


@pytest.fixture(params=["whole", "streamed"])
def create(request, responses):
    def create(said, after=None, **more):
        fields = {"model": "lena", "input": said, **({"previous_response_id": after.id} if after else {}), **more}
        if request.param == "whole":
            return responses.create(**fields)
        with responses.stream(**fields) as stream:
            events = list(stream)
        assert [event.sequence_number for event in events] == list(range(len(events)))
        written = "".join(event.delta for event in events if event.type == "response.output_text.delta")
        assert written == events[-1].response.output_text
        return events[-1].response

    return create


def forwarded(chats):
    return [message["content"] for message in chats.last.messages[1:]]


def test_a_chat_goes_on_from_its_previous_response_without_what_was_deleted(create, ana, chats):
    chats.queue("<think>Hm.</think>Hello, Ana.", "Tromsø is lovely!")
    opening = [{"role": "developer", "content": "Be kind."}, {"role": "user", "content": "Hi"}]
    first = create(opening, instructions="Rhyme.")
    assert (first.output_text, first.model, first.status) == ("Hello, Ana.", "lena", "completed")
    assert chats.last.system.startswith("Be kind.\n\nRhyme.") and first.usage.input_tokens == 11
    third = create("I love jazz.", create("I live in Tromsø.", first))
    assert forwarded(chats) == ["Hi", "Hello, Ana.", "I live in Tromsø.", "Tromsø is lovely!", "I love jazz."]
    assert "Be kind." in chats.last.system and "Rhyme." not in chats.last.system and len(ana.log()) == 1

    ana.forget("Tromsø")
    create("What do I like?", third)
    assert forwarded(chats) == ["Hi", "Hello, Ana.", "I love jazz.", third.output_text, "What do I like?"]
    assert "Tromsø" not in chats.last.everything and ana.texts() == ["I love jazz"]


def test_tool_calls_are_carried_from_one_response_to_the_next(create, ana, chats):
    chats.queue(Reply(tool_calls=[("look", {"at": "sky"})]), Reply(tool_calls=[("look", {"at": "sea"})]), "Both blue.")
    response = create("What colours?", tools=TOOLS)
    for at in ("sky", "sea"):
        [call] = response.output
        assert (call.name, json.loads(call.arguments)) == ("look", {"at": at})
        output = {"type": "function_call_output", "call_id": call.call_id, "output": "I live in Oslo."}
        response = create([output], response, tools=TOOLS)
    assert [one["role"] for one in chats.last.messages] == ["system", "user", *["assistant", "tool"] * 2]
    assert chats.last.body["tools"][0]["function"]["name"] == "look" and response.output_text == "Both blue."
    assert ana.log() == [["What colours?", "Both blue."]] and ana.texts() == []


def test_options_are_put_in_the_words_of_a_chat_completion(create, chats):
    chats.queue(Reply("{", finish_reason="length"))
    parts = [{"type": "input_text", "text": "What?"}, {"type": "input_image", "image_url": "data:,", "detail": "low"}]
    form = {"type": "json_schema", "name": "thing", "schema": {"type": "object"}}
    options = {"max_output_tokens": 16, "text": {"format": form}, "reasoning": {"effort": "low"}, "temperature": 0}
    response = create([{"role": "user", "content": parts}], **options)
    assert (response.status, response.incomplete_details.reason) == ("incomplete", "max_output_tokens")
    sent = chats.last.body
    assert (sent["max_tokens"], sent["reasoning_effort"], sent["temperature"]) == (16, "low", 0)
    assert sent["response_format"]["json_schema"]["name"] == "thing"
    assert chats.last.said[1] == {"type": "image_url", "image_url": {"url": "data:,", "detail": "low"}}


def test_every_stored_response_can_be_gone_on_from(responses, chats):
    first, second = (responses.create(model="lena", input="Name a bird.") for _ in range(2))
    for earlier in (first, second, first):
        responses.create(model="lena", input=f"Why {len(chats.calls)}?", previous_response_id=earlier.id)
        assert forwarded(chats)[:-1] == ["Name a bird.", earlier.output_text]


def test_only_its_own_person_and_companion_can_go_on_from_a_stored_response(server, responses, ben):
    stored, unstored = (responses.create(model="lena", input="Hi", store=store) for store in (True, False))
    bens = openai.OpenAI(base_url=f"{server.url}/v1", api_key=ben.key()).responses
    for client, earlier in ((bens, stored), (responses, unstored)):
        with pytest.raises(openai.NotFoundError) as refused:
            client.create(model="lena", input="And?", previous_response_id=earlier.id)
        assert refused.value.code == "previous_response_not_found"
    with pytest.raises(openai.BadRequestError, match="another companion"):
        responses.create(model="desk", input="And?", previous_response_id=stored.id)
    assert ben.log() == []


def test_what_is_not_offered_is_refused_by_name_and_logs_nothing(responses, ana):
    for fields, name in [
        ({"tools": [{"type": "web_search"}]}, "tools.0"),
        ({"background": True}, "background"),
        ({"input": [{"type": "item_reference", "id": "1"}]}, "input.0"),
        ({"input": [{"role": "user", "content": [{"type": "input_text"}]}]}, "input.0.content.0.text"),
        ({"input": []}, "input"),
        ({"instructions": 7}, "instructions"),
    ]:
        with pytest.raises(openai.BadRequestError) as refused:
            responses.create(**{"model": "lena", "input": "Hi", **fields})
        assert refused.value.param == name
    assert ana.log() == []


def test_a_stream_that_breaks_off_ends_as_failed(responses, ana, chats):
    chats.queue(Reply("One two three", drop_after=2))
    last = list(responses.create(model="lena", input="Count", stream=True))[-1]
    assert last.type == "response.failed" and "broke off" in last.response.error.message
    assert ana.log() == [["Count", "One two"]]


def test_the_manuals_example_runs(server, organization_key, chats, monkeypatch, capsys):
    [example] = re.findall(r"```python\n(.*?)```", (Path(__file__).parents[4] / "docs/proxy.md").read_text(), re.DOTALL)
    for name, value in {"URL": server.url, "KEY": organization_key, "no_proxy": "127.0.0.1"}.items():
        monkeypatch.setenv(name, value)
    exec(example.replace('"ana"', '"reader"'), {})
    assert "lena" in capsys.readouterr().out and "I love jazz." in forwarded(chats)
