"""OpenAI's list of messages: how to take turns out of it, and how to put the context in."""

import re
from collections.abc import Callable, Collection, Sequence
from typing import Any

from companions.language.echo import without_context
from companions.language.llm.content import is_text
from companions.language.llm.reading import without_reasoning
from memory_admin.context.prompt import HEADINGS, PREAMBLE

ChatMessage = dict[str, Any]
INSTRUCTING = ("system", "developer")
REMOVED = "[The person removed this message.]"
# Other tools use our tag too, but not these words inside it.
OUR_WORDS = (PREAMBLE, *HEADINGS.values())
_BLOCK_START = re.compile(r"(?=(?:<|&lt;)memory_context(?:>|&gt;))", re.IGNORECASE)
# Open WebUI shows reasoning and tool calls in these, as part of a reply's text.
_DETAILS = re.compile(r'<details type="(?:reasoning|tool_calls|code_interpreter)".*?(?:</details>|\Z)', re.DOTALL)
_REASONING = re.compile(r"\A\s*<(?:think|thinking|reasoning)>|</(?:think|thinking|reasoning)>")
_QUOTED_REASONING = re.compile(r"(?<=: )<(think|thinking|reasoning)>(?:(?!<\1>).)*?</\1>\s*", re.DOTALL)


def answer_in(reply: str) -> str:
    """A reply without the reasoning that some models write into it, and that some front ends send back."""
    plain = _DETAILS.sub("", reply)
    return without_reasoning(plain) if plain != reply or _REASONING.search(plain) else reply


def without_quoted_reasoning(text: str) -> str:
    """For a chat that is given as `Name: text`."""
    return _QUOTED_REASONING.sub("", text)


def calls_tools(message: ChatMessage) -> bool:
    return bool(message.get("tool_calls") or message.get("function_call"))


def with_text_changed(message: ChatMessage, change: Callable[[str], str]) -> ChatMessage:
    """A text part that is left empty goes."""
    content = message.get("content")
    if isinstance(content, str):
        return message | {"content": change(content)}
    if not isinstance(content, list):
        return message
    parts = [part | {"text": change(part["text"])} if is_text(part) else part for part in content]
    return message | {"content": [new for old, new in zip(content, parts, strict=True) if new == old or new["text"]]}


def without_our_block(messages: Sequence[ChatMessage]) -> list[ChatMessage]:
    """A context that comes back may hold what has been deleted since."""
    cleaned = []
    for message in messages:
        changed = with_text_changed(message, _without_our_block)
        if changed == message or changed["content"]:
            cleaned.append(changed)
        elif message["role"] not in INSTRUCTING:
            cleaned.append(message | {"content": "…"})
    return cleaned


def _without_our_block(text: str) -> str:
    def is_ours(part: str) -> bool:
        return any(part.count(words) > without_context(part).count(words) for words in OUR_WORDS if words in part)

    rest = "".join(without_context(part) if is_ours(part) else part for part in _BLOCK_START.split(text))
    return text if rest == text else rest.strip()


def without_turns(messages: Sequence[ChatMessage], places: Collection[int]) -> list[ChatMessage]:
    """Takes those messages out, with the tool traffic of their exchanges, and keeps the list one that servers accept.

    The exchange under way keeps its shape, since it is what the LLM is asked to go on from.
    """
    if not places:
        return list(messages)
    exchanges, current = [], 0
    for message in messages:
        current += message["role"] == "user"
        exchanges.append(current)
    touched = {exchanges[place] for place in places}

    kept: list[ChatMessage] = []
    postponed: list[ChatMessage] = []
    gap = begun = False
    for place, message in enumerate(messages):
        role = message["role"]
        if role in INSTRUCTING:
            # Mistral refuses a system message right after the assistant's, which a gap must not bring about.
            (postponed if gap and kept and kept[-1]["role"] == "assistant" else kept).append(message)
            continue
        if exchanges[place] == current:
            message = message | {"content": REMOVED} if place in places else message
        elif (
            place in places
            or (exchanges[place] in touched and (role not in ("user", "assistant") or calls_tools(message)))
            or (gap and not begun and role == "assistant")
        ):
            # What follows a dropped call must go too.
            touched.add(exchanges[place])
            gap = True
            continue
        # Many chat templates insist that the two speakers take turns.
        if gap and kept and kept[-1]["role"] == role and not calls_tools(kept[-1]):
            message = message | {"content": _joined(kept.pop().get("content"), message.get("content"))}
        kept.append(message)
        if role == "user":
            kept += postponed
            postponed = []
        gap, begun = False, True
    return [*kept, *postponed]


def with_system(messages: Sequence[ChatMessage], text: str) -> list[ChatMessage]:
    """Added to the client's own system prompt if it opens with one: many servers take only one, at the start."""
    if messages and messages[0]["role"] in INSTRUCTING:
        return [messages[0] | {"content": _joined(messages[0].get("content"), text)}, *messages[1:]]
    return [{"role": "system", "content": text}, *messages]


def _joined(*contents: Any) -> Any:
    given = [content for content in contents if content]
    if all(isinstance(content, str) for content in given):
        return "\n\n".join(given)
    return [part for one in given for part in (one if isinstance(one, list) else [{"type": "text", "text": one}])]
