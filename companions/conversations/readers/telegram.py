"""Telegram Desktop's JSON export, of one chat or of a whole account."""

from collections.abc import Iterator
from typing import Any

from .archive import Source
from .dates import Clock
from .items import Item, Line, Options, Skipped, Thread, object_of, stable_id, storable_name, text_of
from .records import Aside, Record, parts, records
from .speakers import Speaker, count_lines, own_speaker


def read(source: Source, options: Options, clock: Clock) -> Iterator[Item]:
    counts = yield from count_lines(_speaker(one[1]) if isinstance(one, tuple) else None for one in _messages(source))
    own = yield from own_speaker(counts, source, options)
    for entry in _messages(source):
        yield _line(*entry, own, clock) if isinstance(entry, tuple) else entry


def _messages(source: Source) -> Iterator[tuple[Thread, dict[str, Any], int] | Aside]:
    for chat in records(source):
        if not isinstance(chat, Record):
            yield chat
        elif "messages" in chat.fields:
            name = text_of(chat.fields.get("name"))
            thread = Thread(f"telegram-{stable_id(text_of(chat.fields.get('id')) or name)}", name)
            yield from ((thread, object_of(message), chat.line) for message in parts(chat.fields["messages"]))
        else:
            yield Skipped("malformed")


def _speaker(message: dict[str, Any]) -> Speaker | None:
    """A deleted account has an id and no name."""
    key = storable_name(text_of(message.get("from_id")))
    name = storable_name(text_of(message.get("from")).strip()) or key
    return (name, key) if name and message.get("type") != "service" else None


def _line(thread: Thread, message: dict[str, Any], line: int, own: Speaker | None, clock: Clock) -> Line | Skipped:
    speaker, text = _speaker(message), _text(message.get("text"))
    if message.get("oversized"):
        return Skipped("too_long")
    if not speaker:
        return Skipped("app_notice")
    if not text.strip():
        return Skipped("empty")
    # The other date is in the zone of the computer that made the export.
    at = clock.read(message.get("date_unixtime"), line) or clock.read(message.get("date"), line)
    is_own = own is not None and (speaker[1] or speaker[0]) == (own[1] or own[0])
    passed_on = bool({"forwarded_from", "saved_from", "via_bot"} & message.keys())
    return Line(
        thread=thread,
        id=stable_id(thread.id, text_of(message.get("id")) or stable_id(message.get("date"), text), speaker[1]),
        role="user" if is_own else "companion",
        text=text,
        at=at,
        kind="document" if passed_on else "utterance",
        speaker=speaker[0],
    )


def _text(text: object) -> str:
    return "".join(map(_piece, text)) if isinstance(text, list) else text_of(text)


def _piece(piece: object) -> str:
    """Quotations and code keep their marks, by which they are known not to be the person's own words."""
    text, kind = text_of(object_of(piece).get("text", piece)), object_of(piece).get("type")
    if kind == "blockquote":
        return "> " + text.rstrip("\n").replace("\n", "\n> ") + "\n"
    return f"```\n{text}\n```" if kind == "pre" else text
