"""Answers in the shapes that OpenRouter and Mistral give them."""

import json

import httpx
import pytest

from tests.scripted_llm import Reply

STREAM = {"Content-Type": "text/event-stream"}
PARTS = [{"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}, {"type": "text", "text": "Hello."}]
EXTRA = [{"type": "extra_forbidden", "loc": ["body", "top_k"], "msg": "Extra inputs are not permitted"}]


@pytest.fixture
def post(server, ana, chats):
    with httpx.Client(headers={"Authorization": f"Bearer {ana.key()}"}, trust_env=False, verify=False) as client:

        def post(reply, **more):
            chats.queue(reply)
            body = {"model": "lena", "messages": [{"role": "user", "content": "Hi"}], **more}
            return client.post(f"{server.url}/v1/chat/completions", json=body)

        yield post


def answer(document, status=200):
    return Reply(raw=json.dumps(document).encode(), status=status)


def events(*documents):
    lines = [one if isinstance(one, str) else f"data: {json.dumps(one)}" for one in documents]
    return Reply(raw="\n\n".join([*lines, "data: [DONE]\n\n"]).encode(), headers=STREAM)


def test_errors_keep_their_status_their_words_and_their_field(post):
    for reply, status, words, param in [
        (answer({"error": {"code": 429, "message": "Rate limited"}}), 429, "Rate limited", None),
        (answer({"choices": [{"error": {"code": 503, "message": "No provider"}}]}), 503, "No provider", None),
        (answer({"error": {"code": 403, "message": "Your input was flagged"}}, 403), 403, "flagged", None),
        (answer({"error": {"code": 403, "message": "Key disabled"}}, 403), 502, "LLM_API_KEY", None),
        (answer({"error": {"message": "No credit for the-operators-key"}}, 402), 402, "No credit for …", None),
        (answer({"object": "error", "message": {"detail": EXTRA}}, 422), 422, "top_k: Extra inputs", "top_k"),
        (answer({"detail": EXTRA}, 422), 422, "top_k: Extra inputs", "top_k"),
    ]:
        refused = post(reply)
        error = refused.json()["error"]
        assert (refused.status_code, error["param"]) == (status, param) and words in error["message"]


def test_comments_keep_a_stream_alive_and_an_error_in_it_is_passed_on(post, ana):
    begun, failed = {"choices": [{"delta": {"content": "Hel"}}]}, {"error": {"code": 429, "message": "Rate limited"}}
    lines = post(events(": OPENROUTER PROCESSING", begun, failed), stream=True).text.split("\n\n")
    assert lines[0].startswith(":") and json.loads(lines[2][5:])["error"]["type"] == "rate_limit_error"
    assert ana.log() == [["Hi", "Hel"]]


def test_thinking_and_text_parts_reach_the_client_as_reasoning_and_text(post, ana):
    whole = post(answer({"choices": [{"message": {"content": PARTS}}]})).json()
    streamed = post(events({"choices": [{"delta": {"content": PARTS}}]}), stream=True).text.split("\n\n")[0]
    plain = {"content": "Hello.", "reasoning_content": "Hm."}
    assert whole["choices"][0]["message"] == json.loads(streamed[5:])["choices"][0]["delta"] == plain
    assert ana.log() == [["Hi", "Hello."]]


@pytest.mark.parametrize("status", [400, 422])
def test_an_upstream_that_refuses_to_be_asked_for_usage_is_asked_again_without(post, ana, chats, status):
    detail = [{**EXTRA[0], "loc": ["body", "stream_options", "include_usage"]}]
    chats.queue(answer({"object": "error", "message": {"detail": detail}}, status))
    streamed = post(Reply("Hello."), stream=True, stream_options={"include_usage": True})
    assert streamed.status_code == 200 and ana.log() == [["Hi", "Hello."]]
