"""The records of a JSON file, however they are wrapped: an array, an object around one, or one a line."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from .archive import Source
from .items import Notice, Pause, Skipped
from .json_cursor import OVERSIZED, Cursor
from .scratch import DiskList

WHOLE_CHARACTERS = 1 << 20
"""A record up to this size is decoded at once; in a larger one, the messages go to disk one by one."""
PART_CHARACTERS = 4 << 20
MAX_FIELDS = 200

_WRAPPERS = {"conversations", "chats", "results", "memories", "data", "items"}
_PARTS = {"mapping", "chat_messages", "messages"}
_CONTENT = _PARTS | {"mes", "memory", "text", "content"}

Aside = Skipped | Notice | Pause


@dataclass(frozen=True, slots=True)
class Record:
    fields: dict[str, Any]
    line: int


def records(source: Source, *, sample: bool = False) -> Generator[Record | Aside]:
    """With `sample`, stops at the first large conversation and gives only its beginning."""
    with source.text() as text:
        cursor = Cursor(text)
        for _ in cursor.documents():
            for record in _array(cursor, sample) if cursor.peek() == "[" else _record(cursor, sample, top=True):
                yield record
                if isinstance(record, Record) and record.fields.get("") is _SAMPLED:
                    return


def parts(value: object) -> Sequence[Any]:
    """The messages of a conversation. Those of an object get their key as `id`."""
    if isinstance(value, dict):
        return [_keyed(key, part) for key, part in value.items()]
    return value if isinstance(value, list | DiskList) else []


_SAMPLED = object()


def _keyed(key: str, part: object) -> object:
    return {**part, "id": key} if isinstance(part, dict) else part


def _array(cursor: Cursor, sample: bool) -> Iterator[Record | Aside]:
    for _ in cursor.elements():
        yield from _record(cursor, sample, top=False)


def _record(cursor: Cursor, sample: bool, *, top: bool) -> Iterator[Record | Aside]:
    is_object, line = cursor.peek() == "{", cursor.line
    value = cursor.fitting(WHOLE_CHARACTERS)
    if value is OVERSIZED and is_object:
        yield from _large_record(cursor, sample, top=top)
    elif value is OVERSIZED:
        cursor.skip()
        yield Skipped("malformed")
    elif not is_object:
        yield Skipped("malformed")
    elif top and (wrapped := _wrapped(value)) is not None:
        yield from (Record(entry, line) if isinstance(entry, dict) else Skipped("malformed") for entry in wrapped)
        if value.get("next"):
            yield Notice("more_pages")
    else:
        yield Record(value, line)


def _wrapped(fields: dict[str, Any]) -> list | None:
    if _CONTENT & fields.keys():
        return None
    lists = [value for key, value in fields.items() if key.lower() in _WRAPPERS and isinstance(value, list)]
    return [entry for entries in lists for entry in entries] if lists else None


def _large_record(cursor: Cursor, sample: bool, *, top: bool) -> Iterator[Record | Aside]:
    record, wrapper, room = Record({}, cursor.line), False, PART_CHARACTERS
    for key in cursor.members():
        if top and key.lower() in _WRAPPERS and cursor.peek() == "[" and not _CONTENT & record.fields.keys():
            wrapper = True
            yield from _array(cursor, sample)
        elif key.lower() in _PARTS and cursor.peek() in ("[", "{"):
            if sample:
                yield Record({**record.fields, key: list(islice(_parts(cursor), 20)), "": _SAMPLED}, record.line)
                return
            record.fields[key] = held = DiskList()
            for part in _parts(cursor):
                held.append(part)
                yield Pause()
        elif len(record.fields) < MAX_FIELDS and room > 0:
            record.fields[key] = value = cursor.value(WHOLE_CHARACTERS)
            room -= len(repr(value))
        else:
            cursor.skip()
    if not wrapper:
        yield record
    elif record.fields.get("next"):
        yield Notice("more_pages")


def _parts(cursor: Cursor) -> Iterator[object]:
    if cursor.peek() == "[":
        for _ in cursor.elements():
            yield _part(cursor)
    else:
        for key in cursor.members():
            yield _keyed(key, _part(cursor))


def _part(cursor: Cursor) -> object:
    if cursor.peek() != "{":
        cursor.skip()
        return None
    part = cursor.fitting(PART_CHARACTERS)
    if part is not OVERSIZED:
        return part
    # Its small fields are kept, so that the branch through it is not broken.
    small: dict[str, Any] = {"oversized": True}
    for key in cursor.members():
        value = cursor.value(1 << 12)
        if isinstance(value, str) and len(small) < MAX_FIELDS:
            small[key] = value
    return small
