"""Takes the words of deleted and withheld lines out of a request, wherever they stand in it."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from companions.conversations.removed_words import RemovedWords
from companions.language.fingerprints import FEW_WORDS, Span, is_set_apart
from companions.language.llm.content import text_of
from memory_admin.actions.turns.joined import paragraphs_of
from memory_admin.actions.turns.messages import (
    ChatMessage,
    answer_in,
    calls_tools,
    with_text_changed,
    without_quoted_reasoning,
)
from memory_admin.actions.turns.spoken import Spoken

MARK = "[removed]"
# Fields that hold names or encoded data, and no prose.
UNREAD = frozenset(
    {"role", "type", "id", "name", "tool_call_id", "url", "data", "file_data", "signature"}
    | {"format", "enum", "const", "required", "stop", "pattern"}
)
REASONING = ("reasoning", "reasoning_content", "reasoning_details", "thinking_blocks")
THINKING_PARTS = ("thinking", "redacted_thinking", "reasoning")
DEEPEST = 32
_SENTENCE_END = re.compile(r"[.!?…。！？]*")


def cut(text: str, spans: Sequence[Span]) -> str:
    kept, position = [], 0
    for start, end in spans:
        kept += [text[position:start].rstrip("¿¡"), MARK]
        position = match.end() if (match := _SENTENCE_END.match(text, end)) else end
    return "".join([*kept, text[position:]])


def is_mostly(text: str, spans: Sequence[Span]) -> bool:
    """Whether so little of the text lies outside the spans that it says nothing of its own."""
    return bool(spans) and _says_nothing(cut(text, spans))


def _says_nothing(text: str) -> bool:
    return MARK in text and len(re.findall(r"\w+", text.replace(MARK, " "))) < 2


def is_quoted(text: str, spans: Sequence[Span]) -> bool:
    """Whether the text holds old lines the way a front end quotes or joins them, and not as a person repeats them."""
    if spans and not any(map(str.isalnum, cut(text, spans).replace(MARK, ""))) and not text.startswith(('"', "`")):
        return False
    return any(is_set_apart(text, span) and len(text[slice(*span)].split()) >= FEW_WORDS for span in spans)


@dataclass(frozen=True)
class Screen:
    removed: RemovedWords
    # What is in the log and may be sent. The same words, deleted somewhere else, do not take it out.
    standing: Sequence[str]

    def find(self, text: str) -> list[Span]:
        return self.removed.find(text, but_not=self.standing) if self.removed else []

    def text(self, text: str) -> str:
        return cut(text, self.find(text))

    def messages(self, messages: Sequence[ChatMessage], gone: Sequence[Spoken]) -> tuple[list[ChatMessage], set[int]]:
        """The messages without those words, and the places of the ones that have nothing else in them."""
        dropped = {one.place for one in gone if not one.joined}
        joined = defaultdict(list)
        for one in gone:
            joined[one.place] += paragraphs_of(one.text) if one.joined else []
        current = max((place for place, message in enumerate(messages) if message["role"] == "user"), default=0)
        spared = frozenset(self.standing)
        screened = []
        for place, sent in enumerate(messages):
            message = sent
            if (self.removed or gone) and message["role"] == "assistant" and place < current:
                message = _without_reasoning(message)
            elif (self.removed or gone) and message["role"] == "user":
                message = with_text_changed(message, without_quoted_reasoning)
            if joined[place]:
                message = with_text_changed(message, partial(_without_paragraphs, joined[place]))
            message = self._value(message, spared) if self.removed else message
            is_spoken = message["role"] in ("user", "assistant")
            if is_spoken and message != sent and _says_nothing(text_of(message.get("content"))):
                dropped.add(place)
            screened.append(message)
        return screened, dropped

    def options(self, options: dict[str, Any]) -> dict[str, Any]:
        """Such as `prediction`, or a tool's description. A single word there is a setting, and not a quotation."""
        return self._value(options, None) if self.removed else options

    def _value(self, value: Any, spared: frozenset[str] | None, depth: int = 0) -> Any:
        if isinstance(value, str):
            unread = " " not in value if spared is None else value in spared
            return value if unread else self.text(value)
        if depth > DEEPEST:
            return value
        if isinstance(value, list):
            return [self._value(one, spared, depth + 1) for one in value]
        if isinstance(value, dict):
            return {name: self._field(name, one, spared, depth + 1) for name, one in value.items()}
        return value

    def _field(self, name: str, value: Any, spared: frozenset[str] | None, depth: int) -> Any:
        if name in UNREAD and not isinstance(value, dict):
            return value
        if name == "arguments" and isinstance(value, str):
            # A tool call's arguments have to stay JSON, which a cut across two of them would undo.
            with suppress(ValueError, RecursionError):
                sent = json.loads(value)
                kept = self._arguments(sent)
                return value if kept == sent else json.dumps(kept)
        return self._value(value, spared, depth)

    def _arguments(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {name: self._arguments(one) for name, one in value.items()}
        if isinstance(value, list):
            return [self._arguments(one) for one in value]
        return self.text(value) if isinstance(value, str) else value


def _without_paragraphs(paragraphs: Sequence[str], text: str) -> str:
    for paragraph in paragraphs:
        found = (match.span() for match in re.finditer(re.escape(paragraph.strip()), text))
        text = cut(text, [span for span in found if is_set_apart(text, span)])
    return text


def _without_reasoning(message: ChatMessage) -> ChatMessage:
    """Reasoning is never logged, so nobody has checked it for a deleted fact in other words.

    Some servers insist on the reasoning behind a tool call, so that is screened like any other text.
    """
    if calls_tools(message):
        return message
    plain = with_text_changed({name: value for name, value in message.items() if name not in REASONING}, answer_in)
    if isinstance(plain.get("content"), list):
        plain["content"] = [
            part for part in plain["content"] if not (isinstance(part, dict) and part.get("type") in THINKING_PARTS)
        ]
    return plain if plain.get("content") else plain | {"content": "…"}
