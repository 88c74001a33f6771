"""What a request's headers and fields say about the person, the chat and the client."""

from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext as _

from companions.errors import Invalid
from memory_admin.actions.access import Caller
from memory_admin.actions.turns.request import ChatRequest, FrontEnd

USER_HEADER = "X-OpenWebUI-User-Id"
CHAT_HEADERS = ("X-OpenWebUI-Chat-Id", "X-Conversation-Id")
TASK_HEADERS = ("X-OpenWebUI-Task", "X-Task")
STORY_HEADER = "X-Fiction"
# What a header's macro turns into in a real turn.
NO_TASK = ("", "none", "null", "{{task}}")
# Other clients use `metadata` freely, so only Open WebUI's own names count there.
TASK_ENDINGS = ("_generation", "function_calling", "context_compaction", "memory_review")
# `user` names the person to us, and is nothing that the LLM's operator needs.
OURS = ("model", "messages", "user", "fiction")


def chat_request(caller: Caller, headers: Mapping[str, str], body: dict[str, Any]) -> ChatRequest:
    options = {name: value for name, value in body.items() if name not in OURS}
    return ChatRequest(messages=body.get("messages"), options=options, **about(caller, headers, body))  # type: ignore[arg-type]


def about(caller: Caller, headers: Mapping[str, str], body: dict[str, Any]) -> dict[str, Any]:
    """The fields of a `ChatRequest` that both of OpenAI's protocols give in the same way."""
    return {
        "model": body.get("model"),
        "user_id": _user_id(caller, headers, body),
        "chat_id": next((headers[name] for name in CHAT_HEADERS if headers.get(name)), ""),
        "front_end": _front_end(headers),
        "job": _is_job(headers, body),
        "story": _is_story(headers, body),
    }


def _user_id(caller: Caller, headers: Mapping[str, str], body: dict[str, Any]) -> str:
    """A personal key names its person, whatever id the front end has for them."""
    if caller.key.person:
        return "me"
    user = body.get("user")
    # Open WebUI sends an object here to what it takes for one of its pipelines.
    user = headers.get(USER_HEADER) or (user.get("id") if isinstance(user, dict) else user)
    return user if isinstance(user, str) else ""


def _front_end(headers: Mapping[str, str]) -> FrontEnd:
    """SillyTavern does not name itself, but its HTTP library does."""
    if headers.get(USER_HEADER) or headers.get(CHAT_HEADERS[0]):
        return "open-webui"
    return "sillytavern" if headers.get("User-Agent", "").startswith("node-fetch") else ""


def _is_job(headers: Mapping[str, str], body: dict[str, Any]) -> bool | None:
    metadata = body.get("metadata")
    if isinstance(metadata, dict) and str(metadata.get("task")).endswith(TASK_ENDINGS):
        return True
    tasks = [headers[name].strip().lower() for name in TASK_HEADERS if name in headers]
    # A macro that was not filled in says nothing.
    return any(task not in NO_TASK for task in tasks) if set(tasks) - {"{{task}}"} else None


def _is_story(headers: Mapping[str, str], body: dict[str, Any]) -> bool:
    """A slip here would have a story learnt as fact, so only true and false are taken."""
    in_header, in_body = headers.get(STORY_HEADER, "false").strip().lower(), body.get("fiction")
    if in_header not in ("true", "false"):
        raise Invalid(STORY_HEADER, _("Send true or false."))
    if not isinstance(in_body, bool | None):
        raise Invalid("fiction", _("Send true or false."))
    return in_header == "true" or bool(in_body)
