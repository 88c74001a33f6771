"""SillyTavern chats: JSON Lines, usually under a header line."""

import re
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import datetime
from itertools import islice
from typing import Any

from companions.conversations.content_ids import ContentIds

from .archive import Source
from .dates import Clock
from .items import Item, Line, Notice, Options, Skipped, Thread, is_true, object_of, stable_id, text_of
from .json_cursor import OVERSIZED
from .problems import Unreadable
from .records import Record, records
from .words import fold, phrases

SAMPLED_LINES = 200
# Of the person's lines, and of the characters'.
SHARE_NARRATED = {True: 0.2, False: 0.5}
NARRATING = phrases("narrating")

# *She smiles*, but not a stressed *word* inside a sentence.
_ACTION = re.compile(r"^\*[^\s*][^*]*\*|(?<!\*)\*[^\s*]+ [^*]+\*(?!\*)|\A_[^_]+ [^_]+_", re.MULTILINE)
# A whole utterance in quotation marks, or after a dash.
_DIALOGUE = re.compile(r"""["“«][^"“”«»]+[,.!?…]\s?["”»]|["”»], \w|^— ?[\w¿¡]""", re.MULTILINE)


def is_header(fields: dict[str, Any]) -> bool:
    return "mes" not in fields and ("chat_metadata" in fields or {"user_name", "character_name"} <= fields.keys())


def read(source: Source, options: Options, clock: Clock) -> Iterator[Item]:
    ids, role_play = ContentIds(), _is_role_play(source)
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
        thread = thread or Thread(
            f"sillytavern-{stable_id(written or _origin(header), name, text)}", _title(header), role_play
        )
        narrated = _is_narrator(fields)
        yield Line(
            thread=thread,
            id=ids.next("sillytavern", written or thread.id, is_user, name, text),
            role="user" if is_user and not narrated else "companion",
            text=text,
            at=at,
            kind="action" if narrated else "utterance",
            speaker=name,
        )


def _is_role_play(source: Source) -> bool:
    """People also just talk with a character. In doubt it is role-play, since a wrong memory does the more harm."""
    narrated: dict[bool, list[bool]] = {True: [], False: []}
    with closing(records(source)) as opening, suppress(Unreadable):
        for fields in (record.fields for record in islice(opening, SAMPLED_LINES) if isinstance(record, Record)):
            if text_of(object_of(fields.get("chat_metadata")).get("scenario")).strip() or _is_narrator(fields):
                return True
            if not _reason_to_skip(fields, text := _text(fields)):
                is_user, name = is_true(fields.get("is_user")), text_of(fields.get("name"))
                narrated[is_user].append(_narrates(text[:2000], name, is_user=is_user))
    return any(lines and sum(lines) >= len(lines) * SHARE_NARRATED[is_user] for is_user, lines in narrated.items())


def _narrates(text: str, name: str, *, is_user: bool) -> bool:
    first, *rest = fold(text).split(maxsplit=2) or [""]
    in_third_person = bool(rest) and (first in fold(name).split()[:1] or (first in NARRATING and not is_user))
    return in_third_person or bool(_ACTION.search(text) or _DIALOGUE.search(text))


def _is_narrator(fields: dict[str, Any]) -> bool:
    return object_of(fields.get("extra")).get("type") == "narrator"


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
