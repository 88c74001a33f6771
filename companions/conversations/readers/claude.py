"""Claude's data export: conversations with a list of `chat_messages`."""

from collections.abc import Iterator, Sequence
from typing import Any

from . import documents
from .archive import Source
from .branches import Node, check_size, selected_branch
from .dates import Clock
from .items import Item, Line, Options, Role, Skipped, Thread, label_of, object_of, stable_id, text_of
from .records import Record, parts, records

_ROLES: dict[str, Role] = {"human": "user", "user": "user", "assistant": "companion"}
_PLACEHOLDER = "This block is not supported on your current device yet."


def read(source: Source, options: Options, clock: Clock) -> Iterator[Item]:
    for record in records(source):
        if not isinstance(record, Record):
            yield record
        elif "chat_messages" in record.fields:
            yield from _conversation(record, clock)
        else:
            yield Skipped("malformed")


def _conversation(record: Record, clock: Clock) -> Iterator[Item]:
    fields, messages = record.fields, parts(record.fields["chat_messages"])
    if not messages:
        return
    at = clock.read(fields.get("created_at"), record.line)
    own_id = text_of(fields.get("uuid")) or stable_id(at, _text(object_of(messages[0])))
    thread = Thread(f"claude-{stable_id(own_id)}", text_of(fields.get("name")))
    branch = _branch(messages, text_of(fields.get("current_leaf_message_uuid")), clock, record.line)
    for index in branch:
        message = object_of(messages[index])
        at = clock.read(message.get("created_at"), record.line) or at
        role, text = _ROLES.get(label_of(message.get("sender"))), _text(message)
        line_id = stable_id(thread.id, text_of(message.get("uuid")) or stable_id(index, text))
        if message.get("oversized"):
            yield Skipped("too_long")
        elif not role:
            yield Skipped("not_speech")
        elif not text.strip():
            yield Skipped("empty")
        else:
            yield Line(thread=thread, id=line_id, role=role, text=text, at=at)
        attached = (text_of(object_of(file).get("extracted_content")) for file in parts(message.get("attachments")))
        fragments = (piece for content in attached for piece in documents.fragments(content.splitlines(keepends=True)))
        for number, fragment in enumerate(fragments):
            fragment_id = stable_id(line_id, number)
            yield Line(
                thread=thread, id=fragment_id, role="user", text=fragment, at=at, kind="document", attachment=True
            )
    if len(branch) < len(messages):
        yield Skipped("other_branch", len(messages) - len(branch))


def _branch(messages: Sequence[Any], leaf: str, clock: Clock, line: int) -> list[int]:
    check_size(len(messages))
    tree: dict[str, Node] = {}
    previous, linked = "", False
    for index, message in enumerate(map(object_of, messages)):
        parent, at = text_of(message.get("parent_message_uuid")), clock.read(message.get("created_at"), line)
        key = text_of(message.get("uuid")) or f"#{index}"
        tree[key] = Node(index, parent or previous, at.timestamp() if at else 0)
        previous, linked = key, linked or parent in tree
    # Older exports have no parents, and some name the root as everyone's: the list is then the conversation.
    if not linked:
        return list(range(len(messages)))
    # A parent that the export left out must not cut off what was said before it.
    keys = list(tree)
    for previous, key in zip(keys, keys[1:], strict=False):
        if tree[key].parent not in tree and not tree[key].parent.startswith("00000000-"):
            tree[key] = Node(tree[key].index, previous, tree[key].time)
    return selected_branch(tree, leaf)


def _text(message: dict[str, Any]) -> str:
    content = message.get("content")
    blocks = [block for block in map(object_of, parts(content)) if label_of(block.get("type")) == "text"]
    if spoken := [text for block in blocks if (text := text_of(block.get("text"))).strip()]:
        return "\n\n".join(spoken)
    text = text_of(message.get("text")) or text_of(content)
    if _PLACEHOLDER not in text:
        return text
    return text.replace(f"```\n{_PLACEHOLDER}\n```", "").replace(_PLACEHOLDER, "").strip()
