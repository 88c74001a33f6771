"""Ready-to-paste set-up for each door, with this server's address and, if asked for, a new key in it."""

import json
import shlex
from typing import Any
from urllib.parse import urlencode

from django.conf import settings
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path, reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from companions.accounts.guards import PersonRequest, fully_signed_in
from companions.conversations.cast import can_witness, open_companions
from companions.conversations.models import Companion
from companions.errors import NotFound
from companions.language.llm import configured
from memory_admin.actions.addresses import absolute_url
from memory_admin.actions.people import issue_personal_key
from memory_admin.pages.once import only_once
from memory_admin.pages.posting import allow_get_or_post

PLACEHOLDER = "YOUR_KEY"
# The examples write to the person's real memory. A liking can be promoted, and unlike a home it pushes out no other.
SENTENCE = gettext_lazy("I love jazz.")


def _page_of_the_form(request: PersonRequest) -> str:
    return f"{reverse('connect')}?{urlencode({'companion': request.POST.get('companion', '')})}"


@allow_get_or_post
@fully_signed_in
@only_once(_page_of_the_form)
def connect(request: PersonRequest) -> HttpResponse:
    """A POST makes a key bound to the companion. It goes into this one response, and is kept nowhere."""
    person = request.user
    choices = open_companions(person)
    companion = _chosen(choices, (request.POST if request.method == "POST" else request.GET).get("companion"))
    context: dict[str, Any] = {"choices": choices, "companion": companion, "has_llm": bool(configured(settings))}
    if companion:
        secret = ""
        if request.method == "POST":
            secret = issue_personal_key(person, name=request.POST.get("name", "").strip(), companion=companion.slug)[1]
        address = absolute_url("/", request).rstrip("/")
        context |= {"secret": secret, "address": address, "key": secret or PLACEHOLDER, "sentence": SENTENCE}
        context["examples"] = examples(address, context["key"], companion.slug)
        if settings.COLLECTIVE_MEMORY_ENABLED and can_witness(companion):
            context["second"] = next((one for one in choices if one != companion and can_witness(one)), None)
    return render(request, "pages/connect/index.html", context)


def _chosen(choices: list[Companion], slug: str | None) -> Companion | None:
    """By default one with which the examples teach something, and never a psychologist."""
    if not slug:
        others = [one for one in choices if not one.is_psychologist]
        return min(others, key=lambda one: (one.fiction, one.confidential), default=None)
    if companion := next((one for one in choices if one.slug == slug), None):
        return companion
    raise NotFound(_("No such companion."))


def examples(address: str, key: str, slug: str) -> dict[str, str]:
    said, asked = str(SENTENCE), _("What music do I love?")
    line = {"conversation": f"first-{slug}", "companions": [slug], "messages": [{"role": "user", "text": said}]}
    question = {"conversation": f"second-{slug}", "companion": slug, "text": asked}
    headers = f"-H 'Authorization: Bearer {key}' \\\n  -H 'Content-Type: application/json'"
    messages = f"messages = {_written([{'role': 'user', 'content': said}])}\n"

    def curl(route: str, body: dict[str, Any]) -> str:
        return f"curl '{address}/api/v1/users/me/{route}' \\\n  {headers} \\\n  -d {shlex.quote(_written(body))}"

    def mcp(server: dict[str, Any]) -> str:
        return json.dumps({"mcpServers": {"memory": server}}, indent=2)

    return {
        "rest": f"{curl('messages?wait=true', line)}\n\n{curl('context', question)}",
        "openai": (
            "from openai import OpenAI\n\n"
            f'client = OpenAI(base_url="{address}/v1", api_key="{key}")\n'
            f"{messages}"
            f'reply = client.chat.completions.create(model="{slug}", messages=messages)\n'
            "print(reply.choices[0].message.content)"
        ),
        "mcp_http": mcp({"type": "http", "url": f"{address}/mcp", "headers": {"Authorization": f"Bearer {key}"}}),
        "mcp_stdio": mcp({"command": "memory-admin", "args": ["mcp"], "env": {"MEMORY_ADMIN_KEY": key}}),
        "mem0": (
            "from mem0 import MemoryClient\n\n"
            f'client = MemoryClient(host="{address}/mem0", api_key="{key}")\n'
            f"{messages}"
            f'client.add(messages, user_id="me", agent_id="{slug}")\n'
            f'print(client.search({_written(asked)}, filters={{"user_id": "me"}}))'
        ),
    }


def _written(value: Any) -> str:
    """JSON, which for these values is Python too."""
    return json.dumps(value, ensure_ascii=False)


urlpatterns = [path("settings/connect/", connect, name="connect")]
