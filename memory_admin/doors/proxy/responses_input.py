"""Reads a request to `/v1/responses` as one for a chat completion, which is what every LLM's server takes."""

import uuid
from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext as _

from companions.accounts.validation import check_id
from companions.errors import Invalid
from companions.language.llm.content import text_of
from memory_admin.actions.access import Caller
from memory_admin.actions.turns.messages import ChatMessage
from memory_admin.actions.turns.request import ChatRequest
from memory_admin.doors.proxy.parsing import about

# Each needs state or tools on OpenAI's own servers.
NOT_OFFERED = ("background", "conversation", "prompt")
RENAMED = {"max_output_tokens": "max_tokens"}
# Read here, or with no meaning in a chat completion. Every other field is passed on.
NOT_PASSED_ON = frozenset(
    {"model", "input", "instructions", "previous_response_id", "store", "user", "fiction", "text", "reasoning"}
    | {"include", "metadata", "truncation", "max_tool_calls", "stream_options", "messages", *NOT_OFFERED}
)


def response_request(caller: Caller, headers: Mapping[str, str], body: dict[str, Any]) -> ChatRequest:
    for name in NOT_OFFERED:
        if body.get(name):
            raise Invalid(name, _("This server does not offer this."))
    follows = _of_type(body, "previous_response_id", str) or ""
    return ChatRequest(
        messages=_messages(body.get("input")),
        options=_options(body),
        instructions=_of_type(body, "instructions", str) or "",
        follows=follows and check_id("previous_response_id", follows),
        store_as="" if _of_type(body, "store", bool) is False else new_id("resp"),
        field="input",
        **about(caller, headers, body),
    )


def new_id(kind: str) -> str:
    return f"{kind}_{uuid.uuid4().hex}"


def _of_type(fields: dict[str, Any], name: str, kind: type, *, within: str = "", required: bool = False) -> Any:
    value = fields.get(name)
    if not isinstance(value, kind) and (required or value is not None):
        raise Invalid(f"{within}.{name}".lstrip("."), _("This is missing, or of the wrong type."))
    return value


def _messages(given: Any) -> list[ChatMessage]:
    if isinstance(given, str):
        return [{"role": "user", "content": given}]
    if not isinstance(given, list):
        raise Invalid("input", _("Send a text or a list of items."))
    messages: list[ChatMessage] = []
    for position, item in enumerate(given):
        field = f"input.{position}"
        kind = item.get("type", "message") if isinstance(item, dict) else None
        if kind == "message":
            # Few servers but OpenAI's know the developer's role.
            role = _of_type(item, "role", str, within=field, required=True).replace("developer", "system")
            messages.append({"role": role, "content": _content(item.get("content"), f"{field}.content")})
        elif kind == "function_call":
            call_id, name, arguments = (
                _of_type(item, key, str, within=field, required=True) for key in ("call_id", "name", "arguments")
            )
            if not messages or messages[-1]["role"] != "assistant":
                messages.append({"role": "assistant", "content": None})
            call = {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}
            messages[-1].setdefault("tool_calls", []).append(call)
        elif kind == "function_call_output":
            call_id = _of_type(item, "call_id", str, within=field, required=True)
            output = _content(item.get("output"), f"{field}.output")
            messages.append({"role": "tool", "tool_call_id": call_id, "content": output})
        elif kind != "reasoning":
            raise Invalid(field, _("Send messages, function calls and their outputs."))
    return messages


def _content(given: Any, field: str) -> Any:
    if isinstance(given, str):
        return given
    if not isinstance(given, list):
        raise Invalid(field, _("Send a text or a list of parts."))
    parts = [_part(part, f"{field}.{position}") for position, part in enumerate(given)]
    return text_of(parts) if all(part["type"] == "text" for part in parts) else parts


def _part(part: Any, field: str) -> dict[str, Any]:
    kind = part.get("type") if isinstance(part, dict) else None
    if kind in ("input_text", "output_text", "text", "refusal"):
        name = "refusal" if kind == "refusal" else "text"
        return {"type": "text", "text": _of_type(part, name, str, within=field, required=True)}
    if kind == "input_image":
        url = _of_type(part, "image_url", str, within=field, required=True)
        return {"type": "image_url", "image_url": {"url": url, **_only(part, "detail")}}
    if kind == "input_file":
        _of_type(part, "file_data", str, within=field, required=True)
        return {"type": "file", "file": _only(part, "file_data", "filename")}
    raise Invalid(field, _("Send a text, a picture or a file."))


def _options(body: dict[str, Any]) -> dict[str, Any]:
    given = _only(body, *(name for name in body if name not in NOT_PASSED_ON))
    options = {RENAMED.get(name, name): value for name, value in given.items()}
    if tools := _of_type(options, "tools", list):
        options["tools"] = [_function(tool, f"tools.{position}") for position, tool in enumerate(tools)]
    else:
        options = {name: one for name, one in options.items() if "tool" not in name}
    if isinstance(options.get("tool_choice"), dict):
        options["tool_choice"] = _function(options["tool_choice"], "tool_choice")
    if effort := (_of_type(body, "reasoning", dict) or {}).get("effort"):
        options["reasoning_effort"] = effort
    form = _of_type(_of_type(body, "text", dict) or {}, "format", dict, within="text") or {}
    if form.get("type") == "json_schema":
        schema = _only(form, "name", "description", "schema", "strict")
        options["response_format"] = {"type": "json_schema", "json_schema": schema}
    elif form.get("type") == "json_object":
        options["response_format"] = {"type": "json_object"}
    if _of_type(body, "stream", bool):
        options["stream_options"] = {"include_usage": True}
    return options


def _function(tool: Any, field: str) -> dict[str, Any]:
    if not isinstance(tool, dict) or tool.get("type") != "function":
        raise Invalid(field, _("Only functions can be tools here."))
    return {"type": "function", "function": _only(tool, "name", "description", "parameters", "strict")}


def _only(fields: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: fields[name] for name in names if fields.get(name) is not None}
