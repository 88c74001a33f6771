"""A front end's own jobs: titles, tags, follow-ups and the like. They are answered, and neither logged nor learnt."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from companions.accounts.models import Person
from memory_admin.proxy.history import read_history, unsendable
from memory_admin.proxy.messages import REMOVED, TEMPLATE, ChatMessage, Spoken, text_of

HEADERS = ("X-OpenWebUI-Task", "X-Task")
# What a header's macro turns into in a real turn.
NO_TASK = ("", "none", "null", "{{task}}")
OPENINGS = (
    "create a concise, 3-5 word title",
    "generate a concise, 3-5 word title",
    "your task is to reflect the speaker's likely facial expression",
    "you have been provided with a set of responses from various models",
)
START, END = "<chat_history>", "</chat_history>"
SPEAKER = re.compile(r"^(USER|ASSISTANT): ", re.MULTILINE)


def is_job(headers: Mapping[str, str], body: dict[str, Any], messages: Sequence[ChatMessage]) -> bool:
    metadata = body.get("metadata")
    marks = [*(headers.get(name) for name in HEADERS), metadata.get("task") if isinstance(metadata, dict) else None]
    if any(str(mark).strip().lower() not in NO_TASK for mark in marks):
        return True
    prompts = [text_of(message.get("content")).lstrip() for message in messages if message["role"] == "user"]
    if len(prompts) != 1:
        return False
    [prompt] = prompts
    # With documents and no chat in it, the template wraps a real turn.
    templated = prompt.startswith(TEMPLATE) and (START in prompt or "</context>" not in prompt)
    return templated or prompt[:100].lower().startswith(OPENINGS)


def without_gone_lines(person: Person, messages: Sequence[ChatMessage]) -> list[ChatMessage]:
    """A job quotes the chat inside its prompt."""
    return [
        message | {"content": _redacted(person, message["content"])}
        if isinstance(message.get("content"), str)
        else message
        for message in messages
    ]


def _redacted(person: Person, prompt: str) -> str:
    head, start, rest = prompt.partition(START)
    chat, end, tail = rest.rpartition(END)
    if not end:
        return prompt
    lead, *parts = SPEAKER.split(chat)
    speakers, texts = parts[::2], parts[1::2]
    spoken = [Spoken(n, speakers[n] == "USER", text.strip()) for n, text in enumerate(texts)]
    gone = unsendable(person, read_history(person, spoken, None, ""))
    quoted = (f"{speakers[n]}: {REMOVED}\n" if n in gone else f"{speakers[n]}: {text}" for n, text in enumerate(texts))
    return "".join([head, start, lead, *quoted, end, tail])
