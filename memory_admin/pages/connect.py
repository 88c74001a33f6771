"""Ready-to-paste set-up for each door, with this server's address and, if asked for, a new key in it."""

import json
from typing import Any

from django.conf import settings
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path

from companions.accounts.guards import PersonRequest, fully_signed_in
from companions.conversations.cast import find_companion, open_companions
from companions.language.llm import configured
from memory_admin.actions.addresses import absolute_url
from memory_admin.actions.people import issue_personal_key
from memory_admin.pages.posting import allow_get_or_post

PLACEHOLDER = "YOUR_KEY"
# The examples write to the person's real memory, so they say something that is true of them.
TRYING = "I am trying out Memory Admin."


@allow_get_or_post
@fully_signed_in
def connect(request: PersonRequest) -> HttpResponse:
    """A POST makes a key bound to the companion. It goes into this one response, and is kept nowhere."""
    person = request.user
    choices = open_companions(person)
    slug = (request.POST if request.method == "POST" else request.GET).get("companion")
    companion = find_companion(person, slug) if slug else next(iter(choices), None)
    context: dict[str, Any] = {"choices": choices, "companion": companion, "has_llm": bool(configured(settings))}
    if companion:
        secret = ""
        if request.method == "POST":
            secret = issue_personal_key(person, name=request.POST.get("name", "").strip(), companion=companion.slug)[1]
        address = absolute_url("/", request).rstrip("/")
        context |= {"secret": secret, "address": address, "key": secret or PLACEHOLDER}
        context["examples"] = examples(address, context["key"], companion.slug)
    return render(request, "pages/connect/index.html", context)


def examples(address: str, key: str, slug: str) -> dict[str, str]:
    line = {
        "conversation": f"first-{slug}",
        "companions": [slug],
        "messages": [{"role": "user", "text": TRYING}],
    }
    question = {"conversation": f"second-{slug}", "companion": slug, "text": "What am I trying?"}
    headers = f"-H 'Authorization: Bearer {key}' -H 'Content-Type: application/json'"

    def curl(route: str, body: dict[str, Any]) -> str:
        return f"curl '{address}/api/v1/users/me/{route}' \\\n  {headers} \\\n  -d '{json.dumps(body)}'"

    def mcp(server: dict[str, Any]) -> str:
        return json.dumps({"mcpServers": {"memory": server}}, indent=2)

    return {
        "rest": f"{curl('messages?wait=true', line)}\n\n{curl('context', question)}",
        "openai": (
            "from openai import OpenAI\n\n"
            f'client = OpenAI(base_url="{address}/v1", api_key="{key}")\n'
            'messages = [{"role": "user", "content": "Hello!"}]\n'
            f'reply = client.chat.completions.create(model="{slug}", messages=messages)\n'
            "print(reply.choices[0].message.content)"
        ),
        "mcp_http": mcp({"type": "http", "url": f"{address}/mcp", "headers": {"Authorization": f"Bearer {key}"}}),
        "mcp_stdio": mcp({"command": "memory-admin", "args": ["mcp"], "env": {"MEMORY_ADMIN_KEY": key}}),
        "mem0": (
            "from mem0 import MemoryClient\n\n"
            f'client = MemoryClient(host="{address}/mem0", api_key="{key}")\n'
            f'client.add("{TRYING}", user_id="me", infer=False)\n'
            'print(client.search("Memory Admin", filters={"user_id": "me"}))'
        ),
    }


urlpatterns = [path("settings/connect/", connect, name="connect")]
