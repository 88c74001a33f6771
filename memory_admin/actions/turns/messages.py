"""OpenAI's list of messages: who said what in it, and how to take turns out of it or put the context in."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from companions.language.echo import without_context
from companions.language.llm.content import is_text, text_of

ChatMessage = dict[str, Any]
INSTRUCTING = ("system", "developer")
REMOVED = "[The person removed this message.]"
TEMPLATE = "### Task:"


@dataclass(frozen=True)
class Spoken:
    """Words of the person or of the assistant, with their place among the messages."""

    place: int
    by_person: bool
    text: str


def _calls_tools(message: ChatMessage) -> bool:
    return bool(message.get("tool_calls") or message.get("function_call"))


def without_our_block(messages: Sequence[ChatMessage]) -> list[ChatMessage]:
    """A context that comes back may hold what has been deleted since."""
    cleaned = []
    for message in messages:
        content = message.get("content")
        if isinstance(content, str):
            content = _cleaned(content)
        elif isinstance(content, list):
            content = [part | {"text": _cleaned(part["text"])} if is_text(part) else part for part in content]
        if content == message.get("content"):
            cleaned.append(message)
            continue
        if isinstance(content, list):
            content = [part for part in content if not is_text(part) or part["text"]]
        if content or message["role"] not in INSTRUCTING:
            cleaned.append(message | {"content": content or "…"})
    return cleaned


def _cleaned(text: str) -> str:
    rest = without_context(text)
    return text if rest == text else rest.strip()


def spoken_in(messages: Sequence[ChatMessage]) -> list[Spoken]:
    texts = (
        Spoken(place, message["role"] == "user", text_of(message.get("content")))
        for place, message in enumerate(messages)
        if message["role"] in ("user", "assistant") and not str(message.get("name")).startswith("example_")
    )
    own = (Spoken(one.place, True, _own_words(one.text)) if one.by_person else one for one in texts)
    return [one for one in own if one.text.strip()]


def _own_words(text: str) -> str:
    """Open WebUI wraps the person's words in a template with the documents that it found."""
    if not (text.lstrip().startswith(TEMPLATE) and "</context>" in text):
        return text
    return text.rpartition("</context>")[2].strip().removeprefix("<user_query>").removesuffix("</user_query>").strip()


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
    gap = begun = False
    for place, message in enumerate(messages):
        role = message["role"]
        if role in INSTRUCTING:
            kept.append(message)
            continue
        if exchanges[place] == current:
            message = message | {"content": REMOVED} if place in places else message
        elif (
            place in places
            or (exchanges[place] in touched and (role not in ("user", "assistant") or _calls_tools(message)))
            or (gap and not begun and role == "assistant")
        ):
            # What follows a dropped call must go too.
            touched.add(exchanges[place])
            gap = True
            continue
        # Many chat templates insist that the two speakers take turns.
        if gap and kept and kept[-1]["role"] == role and not _calls_tools(kept[-1]):
            message = message | {"content": _joined(kept.pop().get("content"), message.get("content"))}
        kept.append(message)
        gap, begun = False, True
    return kept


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
