"""Takes the words of deleted and withheld lines out of a request, wherever they stand in it."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar, cast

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

T = TypeVar("T")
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

    def find_in(self, texts: Iterable[str]) -> dict[str, list[Span]]:
        spared = frozenset(self.standing)
        return self.removed.find_in((text for text in texts if text not in spared), but_not=self.standing)

    def messages(self, messages: Sequence[ChatMessage], gone: Sequence[Spoken]) -> tuple[list[ChatMessage], set[int]]:
        """The messages without those words, and the places of the ones that have nothing else in them."""
        if not (self.removed or gone):
            return list(messages), set()
        current = max((place for place, message in enumerate(messages) if message["role"] == "user"), default=0)
        screened = [_without_reasoning(one) if place <= current else one for place, one in enumerate(messages)]
        for one in gone:
            if one.joined:
                screened[one.place] = with_text_changed(screened[one.place], partial(_without_paragraphs, one.text))
        screened = self.value(screened)
        emptied = {
            place
            for place, message in enumerate(screened)
            if message["role"] in ("user", "assistant")
            and message != messages[place]
            and _says_nothing(text_of(message.get("content")))
        }
        return screened, emptied | {one.place for one in gone if not one.joined}

    def options(self, options: dict[str, Any]) -> dict[str, Any]:
        """Such as `prediction`, or a tool's description. A single word there is a setting, and not a quotation."""
        return self.value(options, reads=lambda text: " " in text)

    def value(self, value: T, *, reads: Callable[[str], bool] = bool) -> T:
        """Any JSON value, with those words cut out of each text in it."""
        texts: list[str] = []

        def collect(text: str) -> str:
            texts.append(text)
            return text

        if self.removed:
            _with_each_text(value, collect)
        if not (found := self.find_in(filter(reads, texts))):
            return value
        return cast(T, _with_each_text(value, lambda text: cut(text, found.get(text, ()))))


def _with_each_text(value: Any, change: Callable[[str], str], unread: frozenset[str] = UNREAD, depth: int = 0) -> Any:
    if isinstance(value, str):
        return change(value)
    if isinstance(value, list) and depth < DEEPEST:
        return [_with_each_text(one, change, unread, depth + 1) for one in value]
    if not isinstance(value, dict) or depth >= DEEPEST:
        return value
    changed = dict(value)
    for name, one in value.items():
        if name == "arguments" and (arguments := _parsed(one)) is not None:
            # A tool call's arguments have to stay JSON, which a cut across two of them would undo.
            kept = _with_each_text(arguments, change, frozenset(), depth + 1)
            changed[name] = one if kept == arguments else json.dumps(kept)
        elif name not in unread or isinstance(one, dict):
            changed[name] = _with_each_text(one, change, unread, depth + 1)
    return changed


def _parsed(text: Any) -> Any:
    with suppress(TypeError, ValueError, RecursionError):
        return json.loads(text)
    return None


def _without_paragraphs(gone: str, text: str) -> str:
    for paragraph in paragraphs_of(gone):
        found = (match.span() for match in re.finditer(re.escape(paragraph.strip()), text))
        text = cut(text, [span for span in found if is_set_apart(text, span)])
    return text


def _without_reasoning(message: ChatMessage) -> ChatMessage:
    """Reasoning is never logged, so nobody has checked it for a deleted fact in other words.

    Some servers insist on the reasoning behind a tool call, so that is screened like any other text.
    """
    if message["role"] == "user":
        return with_text_changed(message, without_quoted_reasoning)
    if message["role"] != "assistant" or calls_tools(message):
        return message
    plain = with_text_changed({name: value for name, value in message.items() if name not in REASONING}, answer_in)
    if isinstance(plain.get("content"), list):
        plain["content"] = [
            part for part in plain["content"] if not (isinstance(part, dict) and part.get("type") in THINKING_PARTS)
        ]
    return plain if plain.get("content") else plain | {"content": "…"}
