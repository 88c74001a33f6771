import asyncio
import subprocess
import sys

import pytest

from companions.language.llm import Endpoint, async_client, configured, sync_client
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
