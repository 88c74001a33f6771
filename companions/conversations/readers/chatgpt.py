"""ChatGPT's data export: conversations whose `mapping` is a tree of messages."""

import json
import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from .archive import Source
from .branches import Node, check_size, selected_branch
from .dates import Clock
from .items import Item, Line, Options, Pause, Role, Skipped, Thread, is_true, label_of, object_of, stable_id, text_of
from .records import Record, parts, records

_ROLES: dict[str, Role] = {"user": "user", "assistant": "companion"}
_SPOKEN = {"text", "multimodal_text", ""}
_MARK = re.compile("\ue200([^\ue200\ue201]*)\ue201?|【\\d+(?::\\d+)?†[^【】]*】|[\ue201-\ue206]")


def read(source: Source, options: Options, clock: Clock) -> Iterator[Item]:
    for record in records(source):
        if not isinstance(record, Record):
            yield record
        elif "mapping" in record.fields:
            yield from _conversation(record, clock)
        else:
            yield Skipped("malformed")


def _conversation(record: Record, clock: Clock) -> Iterator[Item]:
    fields, nodes = record.fields, parts(record.fields["mapping"])
    check_size(len(nodes))
    tree: dict[str, Node] = {}
    listed_under: dict[str, str] = {}
    visible = 0
    for index, node in enumerate(map(object_of, nodes)):
        key, message = text_of(node.get("id")), object_of(node.get("message"))
        at = clock.read(message.get("create_time"), record.line)
        tree[key] = Node(index, text_of(node.get("parent")), at.timestamp() if at else 0)
        listed_under.update((text_of(child), key) for child in parts(node.get("children")))
        visible += isinstance(_speech(node), tuple)
        yield Pause()
    for key, known in tree.items():
        if not known.parent and key in listed_under:
            tree[key] = Node(known.index, listed_under[key], known.time)
    tree.pop("", None)
    branch = selected_branch(tree, text_of(fields.get("current_node")))
    at = clock.read(fields.get("create_time"), record.line)
    thread = Thread(f"chatgpt-{stable_id(_own_id(fields, at, nodes, branch))}", text_of(fields.get("title")))
    at = at or _first_time(nodes, branch, clock) or clock.read(fields.get("update_time"), record.line)
    for index in branch:
        node = nodes[index]
        at = clock.read(object_of(node.get("message")).get("create_time"), record.line) or at
        speech = _speech(node)
        if isinstance(speech, tuple):
            visible -= 1
            yield Line(
                thread=thread,
                id=stable_id(thread.id, node["id"]),
                role=speech[0],
                text=speech[1],
                at=at,
                off_record=is_true(fields.get("is_do_not_remember")),
            )
        elif speech:
            yield speech
    if visible:
        yield Skipped("other_branch", visible)


def _own_id(fields: dict[str, Any], at: datetime | None, nodes: Sequence[Any], branch: list[int]) -> object:
    if known := text_of(fields.get("conversation_id")) or text_of(fields.get("id")):
        return known
    return stable_id(at, next((speech for index in branch if isinstance(speech := _speech(nodes[index]), tuple)), ""))


def _first_time(nodes: Sequence[Any], branch: list[int], clock: Clock) -> datetime | None:
    times = (clock.read(object_of(nodes[index].get("message")).get("create_time"), 0) for index in branch)
    return next(filter(None, times), None)


def _speech(node: dict[str, Any]) -> tuple[Role, str] | Skipped | None:
    if node.get("oversized"):
        return Skipped("too_long")
    if not (message := object_of(node.get("message"))):
        return None
    content = object_of(message.get("content"))
    role = _ROLES.get(label_of(object_of(message.get("author")).get("role")))
    if is_true(object_of(message.get("metadata")).get("is_visually_hidden_from_conversation")):
        return Skipped("hidden")
    if not role or label_of(message.get("recipient")) not in ("", "all"):
        return Skipped("not_speech")
    if label_of(content.get("content_type")) not in _SPOKEN:
        return Skipped("not_speech")
    text = "\n".join(filter(None, map(_part_text, parts(content.get("parts"))))) or text_of(content.get("text"))
    if role == "companion":
        text = _MARK.sub(_unmarked, text)
    return (role, text) if text.strip() else Skipped("empty")


def _part_text(part: object) -> str:
    if isinstance(part, dict):
        return text_of(part.get("text")) if part.get("content_type") in ("audio_transcription", "text") else ""
    return text_of(part)


def _unmarked(mark: re.Match[str]) -> str:
    """An entity is shown as its name, and a citation not at all."""
    kind, _, payload = (mark[1] or "").partition("\ue202")
    if kind not in ("entity", "product_entity"):
        return ""
    try:
        return text_of(json.loads(payload)[1])
    except (ValueError, LookupError, TypeError, RecursionError):
        return ""
