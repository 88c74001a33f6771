"""LibreChat's export of a conversation: a list of `messages`, or a `messagesTree` in which each holds its replies."""

from collections.abc import Iterator, Sequence
from typing import Any

from .archive import Source
from .branches import parent_of
from .dates import Clock
from .items import Item, Options, Role, Skipped, is_true, object_of, text_of
from .records import Record, parts, records
from .turns import Chat, Turn, spoken_text


def read(source: Source, options: Options, clock: Clock) -> Iterator[Item]:
    for record in records(source):
        if not isinstance(record, Record):
            yield record
        elif messages := parts(record.fields.get("messagesTree")) or parts(record.fields.get("messages")):
            yield from Chat(
                app="librechat",
                id=text_of(record.fields.get("conversationId")),
                title=text_of(record.fields.get("title")),
                messages=_with_replies(messages),
                turn_of=_turn,
            ).lines(clock, record.line)
        else:
            yield Skipped("malformed")


def _with_replies(messages: Sequence[Any]) -> Sequence[Any]:
    """Those of a large conversation are on disk, and in one list already."""
    if not isinstance(messages, list):
        return messages
    found: dict[object, Any] = {}
    waiting = messages[::-1]
    while waiting:
        message = object_of(waiting.pop())
        found.setdefault(text_of(message.get("messageId")) or len(found), message)
        waiting.extend(reversed(parts(message.get("children"))))
    return list(found.values())


def _turn(message: dict[str, Any]) -> Turn:
    role: Role = "user" if is_true(message.get("isCreatedByUser")) else "companion"
    return Turn(
        id=text_of(message.get("messageId")),
        parent=(parent_of(message["parentMessageId"]) or "") if "parentMessageId" in message else None,
        # In place of a reply that failed stands the provider's error.
        role=None if role == "companion" and is_true(message.get("error")) else role,
        text=spoken_text(message.get("content")) or text_of(message.get("text")),
        at=message.get("createdAt"),
    )
