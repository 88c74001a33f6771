"""SillyTavern chats: JSON Lines, usually under a header line."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from .archive import Source
from .dates import Clock
from .items import Item, Line, Notice, Options, Skipped, Thread, is_true, object_of, stable_id, text_of
from .json_cursor import OVERSIZED
from .records import Record, records
from .scratch import ContentIds


def is_header(fields: dict[str, Any]) -> bool:
    return "mes" not in fields and ("chat_metadata" in fields or {"user_name", "character_name"} <= fields.keys())


def read(source: Source, options: Options, clock: Clock) -> Iterator[Item]:
    ids = ContentIds()
    header: dict[str, Any] = {}
    thread: Thread | None = None
    at: datetime | None = None
    for record in records(source):
        if not isinstance(record, Record):
            yield record
            continue
        fields = record.fields
        if is_header(fields):
            header, thread, at = fields, None, clock.read(fields.get("create_date"), record.line)
            continue
        written = clock.parse(fields.get("send_date"), record.line)
        at = clock.absolute(written) or at
        text, name, is_user = _text(fields), text_of(fields.get("name")), is_true(fields.get("is_user"))
        if reason := _reason_to_skip(fields, text):
            yield Skipped(reason)
            continue
        if not written and fields.get("send_date"):
            yield Notice("unread_date")
        # Named after its first line, so that a branch, which repeats its parent's lines, continues its parent.
        thread = thread or Thread(f"sillytavern-{stable_id(written or _origin(header), name, text)}", _title(header))
        narrated = object_of(fields.get("extra")).get("type") == "narrator"
        yield Line(
            thread=thread,
            id=ids.next("sillytavern", written or thread.id, is_user, name, text),
            role="user" if is_user and not narrated else "companion",
            text=text,
            at=at,
            kind="action" if narrated else "utterance",
            speaker=name,
        )


def _text(fields: dict[str, Any]) -> str:
    text = fields.get("mes")
    return text_of(text.get("message") if isinstance(text, dict) else text)


def _reason_to_skip(fields: dict[str, Any], text: str) -> str:
    if "mes" not in fields:
        return "malformed"
    if is_true(fields.get("is_system")) or object_of(fields.get("extra")).get("type") == "comment":
        return "hidden"
    if fields["mes"] is OVERSIZED:
        return "too_long"
    return "" if text.strip() else "empty"


def _origin(header: dict[str, Any]) -> str:
    return text_of(header.get("create_date")) or text_of(object_of(header.get("chat_metadata")).get("integrity"))


def _title(header: dict[str, Any]) -> str:
    name = text_of(header.get("character_name"))
    return "" if name == "unused" else name
