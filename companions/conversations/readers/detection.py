"""Which format a file is in, judged by its content."""

import re
from contextlib import closing
from itertools import islice

from . import claude, gemini, memories, own, plain, sillytavern, tables, whatsapp
from .archive import Source
from .items import object_of
from .problems import Unknown, Unreadable, gettext_noop
from .records import Record, parts, records

HEAD_CHARACTERS = 1 << 16
SAMPLED_RECORDS = 200

_OTHER_FILES = {
    b"%PDF-": "PDF",
    b"\x89PNG": "PNG",
    b"\xff\xd8\xff": "JPEG",
    b"GIF8": "GIF",
    b"\x1f\x8b": "gzip",
    b"7z\xbc\xaf": "7z",
    b"Rar!\x1a": "RAR",
    b"\xfd7zXZ": "xz",
    b"\xd0\xcf\x11\xe0": "Microsoft Office",
    b"SQLite format 3": "SQLite",
    b"{\\rtf": "RTF",
}
_TELEGRAM_FIELDS = {"from_id", "actor_id", "date_unixtime"}
_CONTROL = re.compile(rb"[\x01-\x08\x0e-\x19\x1c-\x1f]")
_PREAMBLE = re.compile(r"(?:\s*+(?://|#|```)[^\n]*+\n)*+\s*+")
# Prose can start with a bracket too: "[10:02] hello", "[a link](...)", "{name}".
_JSON = re.compile(r'\{\s*+(?:["}]|$)|\[[\s\[]*+(?:[{"\]]|$|-?[\d.]++\s*+(?:,|\]\s*+$))')
_MARKUP = re.compile(r"\s*+<(?:!doctype|html|\?xml)", re.IGNORECASE)


def _unknown() -> Unknown:
    return Unknown(
        gettext_noop(
            "Unknown format. Supported: exports of ChatGPT, Claude, Gemini, Grok, Open WebUI, LibreChat, SillyTavern, "
            "Telegram, WhatsApp, mem0 and Memory Admin, JSON Lines or CSV of messages with a role and a text, "
            "and text or Markdown documents."
        )
    )


def _unsupported(kind: str) -> Unknown:
    return Unknown(
        gettext_noop("%(kind)s is not a supported format. Import a zip, JSON, CSV, text or Markdown file."), kind=kind
    )


def head_of(source: Source) -> str:
    """The file's first characters, or a refusal if it is not text."""
    with source.text() as text:
        start = text.peek()
        for magic, kind in _OTHER_FILES.items():
            if start.startswith(magic):
                raise _unsupported(kind)
        try:
            head = next(iter(text))[:HEAD_CHARACTERS]
        except Unreadable:
            if _is_binary(start):
                raise _unknown() from None
            raise
    if _is_binary(head[:4096].encode("utf-8", "replace")):
        raise _unknown()
    if not head.strip():
        raise Unknown(gettext_noop("The file is empty."))
    return head


def _is_binary(start: bytes) -> bool:
    return len(_CONTROL.findall(start)) > max(1, len(start) // 50) or start.count(0) > len(start) // 4


def begins_as_json(head: str) -> bool:
    return bool(_JSON.match(head, _PREAMBLE.match(head).end()))  # type: ignore[union-attr]


def detect(source: Source) -> str:
    head = head_of(source)
    suffix = source.name.rpartition(".")[2].lower()
    if begins_as_json(head):
        # Markdown may open with a heading and a sample of JSON.
        may_be_prose = head.lstrip().startswith(("#", "```")) or suffix in ("md", "markdown")
        try:
            if found := _json_format(source):
                return found
        except Unreadable:
            if not may_be_prose:
                raise
        if not may_be_prose:
            raise _unknown()
    elif suffix in ("json", "jsonl", "ndjson"):
        raise Unreadable(gettext_noop("The file is named as JSON, but does not begin as JSON."))
    if _MARKUP.match(head):
        raise _unsupported("HTML/XML")
    if memories.is_list(head):
        return "memories"
    if suffix not in ("md", "markdown"):
        if whatsapp.is_chat(head):
            return "whatsapp"
        if tables.find_header(head):
            return "csv"
        if suffix in ("csv", "tsv") or tables.looks_like_table(head):
            raise tables.no_header()
    return "document"


def _json_format(source: Source) -> str:
    try:
        found = _sampled_format(source)
    except Unreadable:
        if own.is_own(source):
            return own.FORMAT
        raise
    # Our export resembles the looser formats, and ruling it out can take a pass over the file.
    return own.FORMAT if found in ("", "messages", "mem0") and own.is_own(source) else found


def _sampled_format(source: Source) -> str:
    empty = True
    with closing(records(source, sample=True)) as sample:
        for record in islice(sample, SAMPLED_RECORDS):
            empty = False
            if isinstance(record, Record) and (found := _record_format(record.fields)):
                return found
    if empty:
        raise Unknown(gettext_noop("The file is empty: it lists no conversations or memories."))
    return ""


def _format_by_messages(fields: dict) -> str:
    """The messages tell, since of a large conversation only the beginning is sampled, whatever its keys' order."""
    chat = object_of(fields.get("chat")) or fields
    if "messages" in object_of(chat.get("history")):
        return "open-webui"
    for name in ("messages", "messagesTree", "responses"):
        for message in map(object_of, islice(parts(chat.get(name)), 20)):
            if "childrenIds" in message:
                return "open-webui"
            if "isCreatedByUser" in message:
                return "librechat"
            if message.get("type") in ("message", "service") and _TELEGRAM_FIELDS & message.keys():
                return "telegram"
            if name == "responses" and {"sender", "message"} <= set(object_of(message.get("response")) or message):
                return "grok"
    return ""


def _record_format(fields: dict) -> str:
    if "mapping" in fields:
        return "chatgpt"
    if "chat_messages" in fields or claude.is_memory(fields):
        return "claude"
    if gemini.is_activity(fields):
        return "gemini"
    if found := _format_by_messages(fields):
        return found
    if "mes" in fields or sillytavern.is_header(fields):
        return "sillytavern"
    if isinstance(fields.get("memory"), str):
        return "mem0"
    named = plain.with_standard_names(fields)
    inner = named.get("messages")
    candidates = (
        [named, *(plain.with_standard_names(m) for m in inner if isinstance(m, dict))]
        if isinstance(inner, list)
        else [named]
    )
    return "messages" if any(map(plain.is_message, candidates)) else ""
