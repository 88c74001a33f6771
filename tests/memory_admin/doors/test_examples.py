"""What the manual tells people to paste, run in its order."""

import asyncio
import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from django.db import connection
from mcp import Client, StdioServerParameters

from memory_admin.actions.people import issue_personal_key
from memory_admin.pages.connect import examples
from tests.services import COMMAND, binary, product_environment

DOCS = Path(__file__).parents[3] / "docs"
MANUAL = "".join((DOCS / f"{page}.md").read_text() for page in ("connecting", "proxy", "mcp", "mem0"))
BLOCKS = re.findall(r"^```(\w+)\n(.*?)^```", MANUAL, re.MULTILINE | re.DOTALL)


@pytest.fixture
def run(capsys, monkeypatch, mem0, chats):
    """Gives what the example printed."""
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    names = {}

    def run(language, code):
        if language == "sh":
            binary("curl")
            code = re.search(r"^api\(\).*\n", MANUAL, re.MULTILINE)[0] + code
            return subprocess.run(["sh", "-ec", code], capture_output=True, text=True, check=True).stdout
        exec(code, names)
        return capsys.readouterr().out

    return run


def test_the_manuals_examples_print_what_they_say(run, server, organization_key, monkeypatch, chats):
    monkeypatch.setenv("URL", server.url)
    monkeypatch.setenv("KEY", organization_key)
    programs = [(language, code) for language, code in BLOCKS if language == "python" or code.startswith("api")]
    assert len(programs) == 9
    for language, code in programs:
        printed = run(language, code)
        assert all(expected in printed for expected in re.findall(r"# prints: (.+)", code)), (code, printed)
    assert "Lisbon" in chats.last.system


@pytest.mark.django_db(transaction=True)
def test_the_stdio_set_up_works_with_no_server_running(tmp_path, owner):
    key = issue_personal_key(owner, companion="desk")[1]
    environment, database = product_environment(tmp_path), connection.settings_dict["NAME"]
    if connection.vendor == "sqlite":
        (tmp_path / "memory.sqlite3").symlink_to(database)
    else:
        environment["DATABASE_URL"] = f"{os.environ['DATABASE_URL'].rpartition('/')[0]}/{database}"
    [written] = [code for language, code in BLOCKS if language == "json"]
    assert json.loads(written.replace("YOUR_KEY", key)) == json.loads(examples("", key, "desk")["mcp_stdio"])
    local = json.loads(written.replace("YOUR_KEY", key))["mcpServers"]["memory"]
    local["env"] = environment | local["env"] | {"PATH": os.path.dirname(COMMAND)}

    async def session():
        async with Client(StdioServerParameters(**local)) as client:
            await client.call_tool("log_message", {"text": "I live in Lisbon."})
            return await client.call_tool("list_memories")

    assert "Lisbon" in asyncio.run(session()).structured_content["memories"][0]["text"]
