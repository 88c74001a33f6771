"""WhatsApp's "Export chat": text in which each message opens with a date, written as the phone's language has it."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from companions.conversations.content_ids import ContentIds

from .archive import Source
from .dates import Clock, not_a_date
from .decoding import lines
from .items import MAX_TEXT_CHARACTERS, Item, Line, Options, Skipped, Thread, stable_id
from .problems import Unknown, gettext_noop
from .speakers import count_lines, own_speaker
from .words import any_phrase

FIRST_MESSAGE_WITHIN_LINES = 10

_DATE = r"(?P<date>\d{1,4}[-/.] ?\d\d?[-/.] ?\d{1,4})\.?"
_TIME = (
    r"(?P<hour>\d\d?)(?:[:.]|\s?h\s?)(?P<minute>\d\d)(?:(?:[:.]|\smin\s)(?P<second>\d\d)(?:\ss)?)?"
    rf"(?:\s?(?:(?P<am>a\.?\s?m\.?|{any_phrase('morning')})|(?P<pm>p\.?\s?m\.?|{any_phrase('afternoon')})"
    rf"|(?P<night>{any_phrase('night')})))?"
)
_STAMP = rf"{_DATE},?\s(?:[^\W\d]{{1,3}}\s){{0,2}}{_TIME}"
# Android, iOS, and a copy from the browser. A file keeps to one, so a chat that was pasted into it stays one message.
_STYLES = [
    re.compile(rf"[\u200e\u200f\ufeff]*{style}", re.IGNORECASE)
    for style in (rf"{_STAMP}\s[-–—]\s", rf"\[{_STAMP}\]\s", rf"\[{_TIME},\s{_DATE}\]\s")
]
# With a quotation mark before the colon, it is a notice: Noa changed the subject to "Trip: May".
_NAME = re.compile(r"""((?:[^:"“«\n]|["“«][^:"“”«»\n]*["”»]|:(?=\S)){1,100}?):(?:\s|$)""")
_DIRECTION_MARKS = re.compile("[\u200e\u200f\u202a-\u202e\u2066-\u2069]")
_ATTACHMENT = re.compile(
    rf"\u200e?<{any_phrase('whatsapp_tags')}\.?>|\A[^\n]{{1,200}}\({any_phrase('whatsapp_attached')}\)$"
    rf"|(?:\A|\u200e|(?<=\.pdf )){any_phrase('whatsapp_omitted')}\.?\Z",
    re.IGNORECASE | re.MULTILINE,
)
_FILE_NAME = re.compile(r"[^\n]{1,200}\.[a-z]{3,4}(?: •[^\n]{0,30})?")
# iOS opens all that it writes itself with a left-to-right mark, whatever the language.
_NOTICE = re.compile(rf"\u200e(?!@)|(?:<[^\W\d]+ [^<>\n]+>|{any_phrase('whatsapp_notices')}\.?)\Z", re.IGNORECASE)
_POLL = re.compile(rf"{any_phrase('whatsapp_poll')}\s?:\n")
_FORWARDED = re.compile(rf"\u200e?\[{any_phrase('forwarded')}\]\s*", re.IGNORECASE)


@dataclass
class _Entry:
    stamp: re.Match[str]
    line: int
    text: str


@dataclass(frozen=True)
class _Message:
    entry: _Entry
    name: str
    text: str
    forwarded: bool


def is_chat(head: str) -> bool:
    rows = [row for row in head.split("\n") if row.strip()]
    style = next(filter(None, map(_style_of, rows[:FIRST_MESSAGE_WITHIN_LINES])), None)
    named = [bool(_NAME.match(row, stamp.end())) for row in rows if style and (stamp := style.match(row))]
    return any(named) and sum(named) * 4 >= len(named)


def read(source: Source, options: Options, clock: Clock) -> Iterator[Item]:
    counts = yield from count_lines((one.name, "") if isinstance(one, _Message) else None for one in _messages(source))
    own = yield from own_speaker(counts, source, options)
    title = ", ".join([name for (name, _), _ in counts.most_common(6) if (name, "") != own][:5])
    ids, thread, date, day = ContentIds(), None, "", None
    for message in _messages(source):
        if isinstance(message, Skipped):
            yield message
            continue
        if message.entry.stamp["date"] != date:
            date = message.entry.stamp["date"]
            day = clock.parse(date, message.entry.line)
        written = _written_time(message.entry, day)
        # To the minute, as Android has it, so that a chat is the same after a change of phones.
        content = (written.replace(second=0), message.name, message.text)
        thread = thread or Thread(f"whatsapp-{stable_id(*content)}", title)
        yield Line(
            thread=thread,
            id=ids.next("whatsapp", *content),
            role="user" if (message.name, "") == own else "companion",
            text=message.text,
            at=clock.absolute(written),
            kind="document" if message.forwarded else "utterance",
            speaker=message.name,
        )


def _style_of(row: str) -> re.Pattern[str] | None:
    return next((style for style in _STYLES if style.match(row)), None)


def _messages(source: Source) -> Iterator[_Message | Skipped]:
    style, entry = None, None
    with source.text() as text:
        for number, row in enumerate(lines(text, MAX_TEXT_CHARACTERS), 1):
            style = style or _style_of(row)
            if style and (stamp := style.match(row)):
                if entry:
                    yield _message(entry)
                entry = _Entry(stamp, number, row[stamp.end() :])
            elif entry and len(entry.text) < 2 * MAX_TEXT_CHARACTERS:
                entry.text += row
    if not entry:
        raise Unknown(gettext_noop("No line of the file begins with a date and a time, as WhatsApp's do."))
    yield _message(entry)


def _message(entry: _Entry) -> _Message | Skipped:
    if not (named := _NAME.match(entry.text)):
        return Skipped("app_notice")
    # A tilde marks someone who is not among the phone's contacts.
    name = " ".join(_DIRECTION_MARKS.sub("", unicodedata.normalize("NFC", named[1])).split()).removeprefix("~ ")
    text = unicodedata.normalize("NFC", entry.text[named.end() :]).strip()
    if forwarded := _FORWARDED.match(text):
        text = text[forwarded.end() :]
    text, attachments = _ATTACHMENT.subn("", text)
    text = text.strip()
    if _NOTICE.match(text) or _POLL.match(text):
        return Skipped("app_notice")
    text = _DIRECTION_MARKS.sub("", text).strip()
    if not text or (attachments and _FILE_NAME.fullmatch(text) and "/" not in text):
        return Skipped("empty")
    return _Message(entry, name, text, bool(forwarded))


def _written_time(entry: _Entry, day: datetime | None) -> datetime:
    stamp = entry.stamp
    hour = int(stamp["hour"])
    if hour <= 12 and (stamp["am"] or stamp["pm"] or stamp["night"]):
        hour %= 12
        hour += 12 if stamp["pm"] or (stamp["night"] and hour > 5) else 0
    minute, second = int(stamp["minute"]), int(stamp["second"] or 0)
    if day is None or hour > 23 or max(minute, second) > 59:
        raise not_a_date(stamp[0].strip("\u200e[]- "), entry.line)
    return day.replace(hour=hour, minute=minute, second=second)
