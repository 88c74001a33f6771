import asyncio
import subprocess
import sys

import pytest

from companions.language.llm import Endpoint, Trouble, async_client, configured, sync_client
from companions.language.llm.replies import streamed_reply
from tests.scripted_llm import Reply

HELLO = {"model": "scripted", "messages": [{"role": "user", "content": "Hello"}]}


def test_there_is_no_llm_and_no_default_host_unless_one_is_named(settings):
    assert configured(settings) is None
    with pytest.raises(ValueError, match="LLM_BASE_URL"):
        Endpoint("", "model")


@pytest.mark.parametrize("key", ["", "ours"])
def test_nothing_from_openai_variables_reaches_the_server(llm, settings, monkeypatch, key):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "ambient")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{llm.url}/ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: ambient\nauthorization: Bearer ambient")
    settings.LLM_API_KEY = key
    assert sync_client(configured(settings)).chat.completions.create(**HELLO).choices[0].message.content == "Noted."
    [call] = llm.calls
    assert "ambient" not in f"{call.path} {call.headers}"
    assert call.headers["authorization"] == f"Bearer {key or 'none'}"


def test_closing_a_stream_hangs_up_on_the_server(llm, settings):
    async def first_word():
        async with await async_client(configured(settings)).chat.completions.create(**HELLO, stream=True) as stream:
            async for chunk in stream:
                if word := chunk.choices[0].delta.content:
                    return word
        return None

    llm.queue(Reply("One two three", hang_after=1))
    assert asyncio.run(first_word()) == "One"
    assert llm.calls[0].left.wait(30)


def test_the_sdk_is_not_imported_until_it_is_used():
    check = "import sys, companions.language.llm; sys.exit('openai' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_azure_gets_its_query_after_the_path_and_its_key_in_its_own_header(llm):
    for query in ("?api-version=2024-10-21", ""):
        sync_client(Endpoint(f"{llm.url}/deployments/d{query}", "d", "ours")).chat.completions.create(**HELLO)
    azure, other = llm.calls
    assert azure.path == "/v1/deployments/d/chat/completions?api-version=2024-10-21"
    assert azure.headers["api-key"] == "ours" and "api-key" not in other.headers


@pytest.mark.parametrize(("kind", "form"), [("application/json", "{}"), ("text/event-stream", "data: {}\n\n")])
def test_a_rate_limit_inside_a_streamed_answer_is_told_as_one(llm, settings, kind, form):
    async def read():
        return [piece async for piece in streamed_reply(configured(settings), HELLO["messages"])]

    llm.queue(Reply(raw=form.format('{"error": {"code": 429}}').encode(), headers={"Content-Type": kind}))
    with pytest.raises(Trouble, match="rate limited"):
        asyncio.run(read())
