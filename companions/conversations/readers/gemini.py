"""Gemini in Google Takeout's "My Activity": prompts with their answers, newest first, and in no conversations."""

import html
import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from .archive import Source
from .dates import Clock
from .items import Item, Line, Options, Pause, Skipped, Thread, object_of, stable_id, text_of
from .problems import Unreadable
from .records import Record, parts, records
from .scratch import DiskList
from .words import any_phrase

SITTING_GAP = timedelta(minutes=30)

_PRODUCT = re.compile(r"\b(?:gemini|bard)\b", re.IGNORECASE)
_PROMPTED = re.compile(rf"{any_phrase('prompted')}(?:\s*:\s*|\s+)")
# In most other languages, a few words and a colon.
_LABEL = re.compile(r"[^:：\n]{1,25}(?::\s|：)")
_CHAT_LINK = re.compile(r"gemini\.google\.com/(?:u/\d+/)?app/(?:c/)?([\w-]{6,64})")
_TAG = re.compile(r"</?([a-z][a-z\d]*+)[^<>]*>", re.IGNORECASE)
_BREAKS = {"br": "\n", "tr": "\n", "td": " ", "th": " "} | dict.fromkeys(
    ("p", "div", "pre", "ul", "ol", "hr", "table", "blockquote", "h1", "h2", "h3", "h4", "h5", "h6"), "\n\n"
)


def is_activity(fields: dict[str, Any]) -> bool:
    products = [fields.get("header"), *parts(fields.get("products"))]
    return {"title", "time"} <= fields.keys() and any(_PRODUCT.search(text_of(name)) for name in products)


def read(source: Source, options: Options, clock: Clock) -> Iterator[Item]:
    exchanges, problem = DiskList(), None
    try:
        for record in records(source):
            if not isinstance(record, Record):
                yield record
            elif exchange := _exchange(record):
                exchanges.append(exchange)
                yield Pause()
            else:
                yield Skipped("app_notice")
    except Unreadable as found:
        problem = found
    yield from _lines(exchanges, clock)
    if problem:
        raise problem


def _exchange(record: Record) -> dict[str, Any] | None:
    fields = record.fields
    pages = (text_of(object_of(item).get("html")) for item in parts(fields.get("safeHtmlItem")))
    title, answer = text_of(fields.get("title")).strip(), "\n\n".join(filter(None, map(_plain_text, pages)))
    label = _PROMPTED.match(title) or (_LABEL.match(title) if answer else None)
    if not (is_activity(fields) and (label or answer)):
        return None
    links = [fields.get("titleUrl"), *(object_of(detail).get("url") for detail in parts(fields.get("details")))]
    chat = _CHAT_LINK.search(" ".join(map(text_of, links)))
    prompt = title[label.end() if label else 0 :]
    time = text_of(fields["time"])
    return {"user": prompt, "companion": answer, "time": time, "line": record.line, "chat": chat[1] if chat else ""}


def _lines(exchanges: DiskList, clock: Clock) -> Iterator[Item]:
    def time_of(exchange: dict[str, Any]) -> datetime | None:
        return clock.read(exchange["time"], exchange["line"])

    order = range(len(exchanges))
    first, last = (time_of(exchanges[order[end]]) if order else None for end in (0, -1))
    sitting: datetime | None = None
    before: datetime | None = None
    for index in order if first and last and first < last else reversed(order):
        exchange = exchanges[index]
        at = time_of(exchange) or before
        if at and (before is None or abs(at - before) > SITTING_GAP):
            sitting = at
        before = at
        thread = Thread(f"gemini-{stable_id(exchange['chat'] or sitting)}", "Gemini")
        for role in ("user", "companion"):
            if (text := exchange[role]).strip():
                yield Line(thread=thread, id=stable_id("gemini", at, role, text), role=role, text=text, at=at)


def _plain_text(page: str) -> str:
    def replacement(tag: re.Match[str]) -> str:
        return "\n- " if tag[0].lower() == "<li>" else _BREAKS.get(tag[1].lower(), "")

    text = _TAG.sub(replacement, page.replace(">\n<", "><").replace("<li><p>", "<li>").replace("</p></li>", ""))
    return re.sub(r"\n{3,}", "\n\n", html.unescape(text)).strip()
