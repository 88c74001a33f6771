"""Each door says no in its own shape. These run in process, where settings can change."""

import asyncio
import subprocess
import sys

import httpx
import pytest
from django.db import OperationalError

from companions.accounts.keys import issue_key
from memory_admin.actions import access
from memory_admin.actions.memories import add_memory
from memory_admin.actions.people import issue_personal_key
from memory_admin.asgi import application
from tests.services import product_environment

pytestmark = pytest.mark.django_db(transaction=True)
MESSAGE_OF = {
    "/v1/chat/completions": lambda body: body["error"]["message"],
    "/mcp": lambda body: body["error"]["message"],
    "/mem0/v3/memories/": lambda body: body["detail"],
}


@pytest.fixture
def post(owner):
    key = issue_personal_key(owner, companion="lena")[1]

    async def send(path, body):
        async with httpx.AsyncClient(transport=httpx.ASGITransport(application), base_url="http://localhost") as client:
            return await client.post(path, json=body, headers={"Authorization": f"Bearer {key}"})

    return lambda path, body=None: asyncio.run(send(path, body or {}))


def test_with_no_llm_the_proxy_names_the_settings_and_logs_nothing(post, owner):
    refused = post("/v1/chat/completions", {"model": "lena", "messages": [{"role": "user", "content": "Hello"}]})
    assert refused.status_code == 503 and "LLM_BASE_URL" in refused.json()["error"]["message"]
    assert not owner.messages.exists()


def test_a_key_over_its_rate_is_told_when_to_come_back(post, settings):
    settings.PERSONAL_KEY_RATE = 1
    assert post("/mem0/v3/memories/").status_code == 200
    for path, message_of in MESSAGE_OF.items():
        refused = post(path)
        assert refused.status_code == 429 and int(refused.headers["Retry-After"]) > 0
        assert "limit" in message_of(refused.json())


def test_a_database_that_is_down_is_a_503(post, monkeypatch):
    def down(secret):
        raise OperationalError

    monkeypatch.setattr(access, "find_key", down)
    for path, message_of in MESSAGE_OF.items():
        refused = post(path)
        assert (refused.status_code, refused.headers["Retry-After"]) == (503, "5")
        assert "database" in message_of(refused.json())


def test_another_organizations_key_finds_no_memory_by_its_id(client, owner, stranger):
    address = f"/mem0/v1/memories/{add_memory(owner, 'I love jazz.').uid}/"
    for person, status in ((stranger, 404), (owner, 200)):
        headers = {"Authorization": f"Token {issue_key(person.organization)[1]}"}
        assert client.delete(address, headers=headers).status_code == status


def test_starting_loads_neither_sdk(tmp_path):
    code = "import sys, memory_admin.asgi, memory_admin.urls; print({'mcp', 'openai'} & set(sys.modules))"
    done = subprocess.run(
        [sys.executable, "-c", code], env=product_environment(tmp_path), capture_output=True, text=True
    )
    assert done.stdout == "set()\n", done.stderr
