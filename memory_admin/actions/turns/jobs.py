"""A front end's own jobs: titles, tags, follow-ups and the like. They are answered, and neither logged nor learnt."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from companions.accounts.models import Person
from memory_admin.actions.turns.history import read_history, unsendable
from memory_admin.actions.turns.messages import REMOVED, TEMPLATE, ChatMessage, Spoken, text_of

HEADERS = ("X-OpenWebUI-Task", "X-Task")
# What a header's macro turns into in a real turn.
NO_TASK = ("", "none", "null", "{{task}}")
# How Open WebUI's stock prompts begin, after their heading.
OPENINGS = (
    "analyze the chat history to determine",
    "create a concise, 3-5 word title",
    "generate 1-3 broad tags",
    "generate a concise, 3-5 word title",
    "suggest 3-5 relevant follow-up",
    "you have been provided with a set of responses from various models",
    "your task is to reflect the speaker's likely facial expression",
)
START, END = "<chat_history>", "</chat_history>"
SPEAKER = re.compile(r"^(USER|ASSISTANT): ", re.MULTILINE)


def is_job(headers: Mapping[str, str], body: dict[str, Any], messages: Sequence[ChatMessage]) -> bool:
    if any(headers.get(name, "").strip().lower() not in NO_TASK for name in HEADERS):
        return True
    # Other clients use `metadata` freely, so only Open WebUI's own names count there.
    metadata = body.get("metadata")
    if isinstance(metadata, dict) and str(metadata.get("task")).endswith(("_generation", "function_calling")):
        return True
    prompts = [text_of(message.get("content")).lstrip() for message in messages if message["role"] == "user"]
    if len(prompts) != 1:
        return False
    [prompt] = prompts
    if text_of(messages[0].get("content")).startswith("Available Tools:") and prompt.startswith(("History:", "Query:")):
        return True
    quotes_a_chat = prompt.startswith(TEMPLATE) and START in prompt
    return quotes_a_chat or prompt[:200].removeprefix(TEMPLATE).lstrip().lower().startswith(OPENINGS)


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
