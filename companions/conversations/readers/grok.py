"""Grok's account export: each conversation with its `responses`, the person's among them."""

import re
from collections.abc import Iterator
from typing import Any

from .archive import Source
from .dates import Clock
from .items import Item, Options, Skipped, is_true, label_of, object_of, text_of
from .records import Record, parts, records
from .turns import ROLES, Chat, Turn

_CARD = re.compile(r"<(grok:render|xai:tool_usage_card)\b.*?(?:</\1>|\Z)", re.DOTALL)


def read(source: Source, options: Options, clock: Clock) -> Iterator[Item]:
    for record in records(source):
        if not isinstance(record, Record):
            yield record
        elif "responses" in record.fields:
            about = object_of(record.fields.get("conversation")) or record.fields
            yield from Chat(
                app="grok",
                id=text_of(about.get("id") or about.get("conversation_id")),
                title=text_of(about.get("title")),
                messages=parts(record.fields["responses"]),
                turn_of=_turn,
                leaf=text_of(about.get("leaf_response_id")),
                started=_plain(about.get("create_time")),
                off_record=is_true(about.get("temporary")),
            ).lines(clock, record.line)
        else:
            yield Skipped("malformed")


def _turn(entry: dict[str, Any]) -> Turn:
    response = object_of(entry.get("response")) or entry
    sender, text = label_of(response.get("sender")), text_of(response.get("message"))
    # A reply's sender is at times the model's name.
    role = "companion" if sender.startswith("grok") else ROLES.get(sender)
    return Turn(
        id=text_of(_plain(response.get("_id")) or response.get("response_id") or response.get("id")),
        parent=text_of(response.get("parent_response_id")) or None,
        role=role,
        text=_CARD.sub("", text) if role == "companion" else text,
        at=_plain(response.get("create_time")),
    )


def _plain(value: object) -> object:
    """Without MongoDB's wrapping: {"$date": {"$numberLong": "1741943100000"}}."""
    while isinstance(value, dict):
        value = next(iter(value.values()), None)
    return value
