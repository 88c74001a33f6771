"""Open WebUI's exports: chats with a `history` of messages, bare or inside the row that stores them."""

import re
from collections.abc import Iterator
from typing import Any

from .archive import Source
from .dates import Clock
from .items import Item, Options, Skipped, label_of, object_of, text_of
from .records import Record, parts, records
from .turns import ROLES, Chat, Turn, spoken_text

_FOLDED = re.compile(r'<details type="(?:reasoning|tool_calls|code_interpreter)".*?(?:</details>|\Z)\s*', re.DOTALL)


def read(source: Source, options: Options, clock: Clock) -> Iterator[Item]:
    for record in records(source):
        if not isinstance(record, Record):
            yield record
            continue
        row = record.fields
        chat = object_of(row.get("chat")) or row
        history = object_of(chat.get("history"))
        if not history and "messages" not in chat:
            yield Skipped("malformed")
            continue
        yield from Chat(
            app="open-webui",
            id=text_of(row.get("id")),
            title=text_of(row.get("title") or chat.get("title")),
            messages=parts(history.get("messages")) or parts(chat.get("messages")),
            turn_of=_turn,
            leaf=text_of(history.get("currentId")),
            started=row.get("created_at") or chat.get("timestamp"),
        ).lines(clock, record.line)


def _turn(message: dict[str, Any]) -> Turn:
    role, text = ROLES.get(label_of(message.get("role"))), spoken_text(message.get("content"))
    if role == "companion":
        # Newer versions keep a reply as the items of a response.
        items = (item for item in map(object_of, parts(message.get("output"))) if item.get("type") == "message")
        text = _FOLDED.sub("", text) or "\n\n".join(spoken_text(item.get("content")) for item in items)
    parent = text_of(message["parentId"]) if "parentId" in message else None
    return Turn(id=text_of(message.get("id")), parent=parent, role=role, text=text, at=message.get("timestamp"))
