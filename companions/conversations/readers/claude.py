"""Claude's data export: conversations with a list of `chat_messages`, and what it remembers of the account's owner."""

from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from pathlib import PurePosixPath
from typing import Any

from . import documents, memories
from .archive import Source
from .branches import parent_of, shown_branch
from .dates import Clock
from .items import Item, Line, Options, Role, Skipped, Thread, label_of, object_of, stable_id, text_of
from .records import Record, parts, records
from .speakers import which_user

_ROLES: dict[str, Role] = {"human": "user", "user": "user", "assistant": "companion"}
_PLACEHOLDER = "This block is not supported on your current device yet."
_OTHER_SUBJECTS = ("/people/", "/areas/")


def is_memory(fields: dict[str, Any]) -> bool:
    return bool({"conversations_memory", "memory_files", "project_memories"} & fields.keys())


def read(source: Source, options: Options, clock: Clock) -> Iterator[Item]:
    accounts: list[str] | None = None
    members = _accounts(source.users, "uuid") if source.users else []
    for record in records(source):
        if not isinstance(record, Record):
            yield record
        elif is_memory(record.fields):
            accounts = _accounts(source, "account_uuid") if accounts is None else accounts
            if _is_anothers(record.fields.get("account_uuid"), max(members, accounts, key=len), options):
                yield Skipped("other_person")
            else:
                yield from _memories(record, _names(source, record, options), clock)
        elif "chat_messages" not in record.fields:
            yield Skipped("malformed")
        elif _is_anothers(object_of(record.fields.get("account")).get("uuid"), members, options):
            yield Skipped("other_person")
        else:
            yield from _conversation(record, clock)


def _is_anothers(owner: object, accounts: list[str], options: Options) -> bool:
    """A team's export has every member's conversations and memories."""
    if len(accounts) > 1 and options.file_user not in accounts:
        raise which_user(accounts)
    return len(accounts) > 1 and owner != options.file_user


def _conversation(record: Record, clock: Clock) -> Iterator[Item]:
    fields, messages = record.fields, parts(record.fields["chat_messages"])
    if not messages:
        return
    at = clock.read(fields.get("created_at"), record.line)
    own_id = text_of(fields.get("uuid")) or stable_id(at, _text(object_of(messages[0])))
    thread = Thread(f"claude-{stable_id(own_id)}", text_of(fields.get("name")))
    links = (_link(object_of(message), clock, record.line) for message in messages)
    branch = shown_branch(links, text_of(fields.get("current_leaf_message_uuid")))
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


def _link(message: dict[str, Any], clock: Clock, line: int) -> tuple[str, str | None, datetime | None]:
    parent = parent_of(message.get("parent_message_uuid"))
    return text_of(message.get("uuid")), parent, clock.read(message.get("created_at"), line)


def _accounts(source: Source, key: str) -> list[str]:
    found = (text_of(one.fields.get(key)) for one in records(source) if isinstance(one, Record))
    return list(dict.fromkeys(islice(filter(None, found), 10_000)))


def _names(source: Source, memory: Record, options: Options) -> list[str]:
    """What the memory may call the person."""
    users = (user.fields for user in (records(source.users) if source.users else ()) if isinstance(user, Record))
    owner = next((user for user in users if user.get("uuid") == memory.fields.get("account_uuid")), {})
    return list(filter(None, (text_of(owner.get("full_name")), options.speaker, *options.own_names)))


def _memories(record: Record, names: list[str], clock: Clock) -> Iterator[Item]:
    """A project's memory is about the project, and Claude keeps it out of every other chat."""
    fields = record.fields
    yield from memories.in_prose(text_of(fields.get("conversations_memory")), None, names)
    for file in map(object_of, parts(fields.get("memory_files"))):
        path, content = text_of(file.get("path")), text_of(file.get("content"))
        if path.startswith("/projects/"):
            yield Skipped("project_memory")
        else:
            # In a file of its own, "Is a nurse" is about whom or what the file is named after.
            about = PurePosixPath(path).stem.replace("-", " ").title() if path.startswith(_OTHER_SUBJECTS) else ""
            yield from memories.in_prose(content, clock.read(file.get("updated_at"), record.line), names, about)
    if projects := len(object_of(fields.get("project_memories"))):
        yield Skipped("project_memory", projects)


def _text(message: dict[str, Any]) -> str:
    content = message.get("content")
    blocks = [block for block in map(object_of, parts(content)) if label_of(block.get("type")) == "text"]
    if spoken := [text for block in blocks if (text := text_of(block.get("text"))).strip()]:
        return "\n\n".join(spoken)
    text = text_of(message.get("text")) or text_of(content)
    if _PLACEHOLDER not in text:
        return text
    return text.replace(f"```\n{_PLACEHOLDER}\n```", "").replace(_PLACEHOLDER, "").strip()
