"""The records of a JSON file, however they are wrapped: an array, an object around one, or one a line."""

from collections.abc import Collection, Generator, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from .archive import Source
from .branches import check_size
from .items import Notice, Pause, Skipped, object_of
from .json_cursor import OVERSIZED, Cursor
from .scratch import DiskList

WHOLE_CHARACTERS = 1 << 20
"""A record up to this size is decoded at once; in a larger one, the messages go to disk one by one."""
PART_CHARACTERS = 4 << 20
MAX_FIELDS = 200

_WRAPPERS = {"conversations", "chats", "left_chats", "results", "memories", "data", "items"}
_PARTS = {"mapping", "chat_messages", "messages"}
_CONTENT = _PARTS | {"mes", "memory", "text", "content"}
# Each app's own place for its messages: Grok's list, LibreChat's nested replies, and what Open WebUI has around them.
_LISTS = _PARTS | {"responses"}
_NESTED = "messagesTree"
_AROUND = ("chat", "history")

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
_CLOSED = object()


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
    # Telegram has its lists one step further in: {"chats": {"about": "…", "list": […]}}.
    values = (object_of(value).get("list", value) for key, value in fields.items() if key.lower() in _WRAPPERS)
    lists = [value for value in values if isinstance(value, list)]
    return [entry for entries in lists for entry in entries] if lists else None


def _large_record(cursor: Cursor, sample: bool, *, top: bool) -> Iterator[Record | Aside]:
    record = Record({}, cursor.line)
    wrapper = False
    for key in _members(cursor, record.fields, also=_WRAPPERS if top else ()):
        if key.lower() in _WRAPPERS:
            for entry in _wrapped_array(cursor, sample):
                wrapper = True
                yield entry
        elif (yield from _messages_to_disk(cursor, record.fields, key, sample, _AROUND)):
            record.fields[""] = _SAMPLED
            yield record
            return
    if not wrapper:
        yield record
    elif record.fields.get("next"):
        yield Notice("more_pages")


def _members(cursor: Cursor, fields: dict[str, Any], *, also: Collection[str] = ()) -> Iterator[str]:
    """Puts an object's ordinary members into `fields`, and stops before those that may hold many messages."""
    room = PART_CHARACTERS
    for key in cursor.members():
        opening = cursor.peek()
        wraps = key.lower() in also and not _CONTENT & fields.keys()
        holds = key.lower() in _LISTS or (key, opening) == (_NESTED, "[") or (key in _AROUND and opening == "{")
        if (wraps or holds) and opening in ("[", "{"):
            yield key
        elif len(fields) < MAX_FIELDS and room > 0:
            fields[key] = value = cursor.value(WHOLE_CHARACTERS)
            room -= len(repr(value))
        else:
            cursor.skip()


def _wrapped_array(cursor: Cursor, sample: bool) -> Iterator[Record | Aside]:
    for key in ["list"] if cursor.peek() == "[" else cursor.members():
        if key == "list" and cursor.peek() == "[":
            yield from _array(cursor, sample)
        else:
            cursor.skip()


def _messages_to_disk(
    cursor: Cursor, fields: dict[str, Any], key: str, sample: bool, around: Sequence[str]
) -> Generator[Pause, None, bool]:
    """Moves the messages under `key` to disk. True if it took a sample of them instead, which ends the reading."""
    if key in around:
        fields[key] = inner = dict[str, Any]()
        for name in _members(cursor, inner):
            if (yield from _messages_to_disk(cursor, inner, name, sample, around[around.index(key) + 1 :])):
                return True
    elif key in _AROUND:
        cursor.skip()
    elif sample:
        fields[key] = list(islice(_nested_parts(cursor) if key == _NESTED else _parts(cursor), 20))
        return True
    else:
        fields[key] = on_disk = DiskList()
        for part in _nested_parts(cursor) if key == _NESTED else _parts(cursor):
            on_disk.append(part)
            yield Pause()
    return False


def _nested_parts(cursor: Cursor) -> Iterator[dict[str, Any]]:
    """Messages that hold their replies as `children`, each given once it closes. A long chat is too deep to recurse."""
    values = DiskList()
    steps: list[tuple[Iterator[Any], list[int] | None]] = [(cursor.elements(), None)]
    while steps:
        check_size(len(steps) // 2)
        step, members = steps[-1]
        key = next(step, _CLOSED)
        if key is _CLOSED:
            steps.pop()
            if members is not None:
                yield dict(values[index] for index in members[:MAX_FIELDS])
        elif members is None and cursor.peek() == "{":
            steps.append((cursor.members(), []))
        elif key == "children" and cursor.peek() == "[":
            steps.append((cursor.elements(), None))
        elif (value := cursor.value(WHOLE_CHARACTERS)) is not OVERSIZED and members is not None:
            members.append(len(values))
            values.append([key, value])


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
        if isinstance(value, str | int | float | None) and len(small) < MAX_FIELDS:
            small[key] = value
    return small
