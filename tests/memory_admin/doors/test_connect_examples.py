"""What the Connect page tells people to paste, run as it is shown."""

import json
import subprocess

import pytest
from django.conf import settings
from django.utils import translation

from memory_admin.pages.connect import SENTENCE, examples
from tests.services import binary

OTHER_LANGUAGES = [code for code, _ in settings.LANGUAGES if code != "en"]


@pytest.mark.parametrize(
    ("door", "language"),
    [*((door, "en") for door in ("openai", "mem0", "mcp_http")), *(("rest", code) for code in OTHER_LANGUAGES)],
)
def test_run_for_two_companions_they_give_a_memory_and_then_a_fact(
    door, language, server, ana, mem0, chats, monkeypatch
):
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def run(slug):
        with translation.override(language):
            shown = examples(server.url, ana.key(slug), slug)[door]
        if door == "rest":
            binary("curl")
            subprocess.run(["sh", "-ec", shown], capture_output=True, check=True)
        elif door == "mcp_http":
            remote = json.loads(shown)["mcpServers"]["memory"]
            tool = {"name": "log_message", "arguments": {"text": str(SENTENCE)}}
            call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": tool}
            ana.api.post(remote["url"], json=call, headers=remote["headers"]).raise_for_status()
        else:
            exec(shown, {})

    run("lena")
    assert ["jazz" in text for text in ana.texts()] == [True] and not ana.facts()
    run("desk")
    assert [sorted(fact["agents"]) for fact in ana.facts()] == [["desk", "lena"]]
