"""Messages with named fields (who, text, when), whether they come as JSON or as the rows of a table."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property, lru_cache
from typing import Any

from companions.conversations.content_ids import ContentIds

from .archive import Source
from .dates import Clock, not_a_date
from .items import Item, Kind, Line, Options, Role, Skipped, Thread, is_true, label_of, object_of, stable_id, text_of
from .json_cursor import OVERSIZED
from .records import Aside, Record, parts, records
from .speakers import MOST_OFFERED, which_speaker
from .words import COLUMNS, ROLES, fold, name_key

_KINDS: dict[str, Kind] = {"action": "action", "document": "document"}
_MAX_THREADS = 10_000


@dataclass(frozen=True, slots=True)
class Row:
    """Fields under their standard names: role, speaker, text, at, date, time, conversation, title, id, kind..."""

    fields: dict[str, Any]
    line: int


@lru_cache(maxsize=256)
def column_named(name: str) -> tuple[str, int] | None:
    """The standard name, and how far down the list of its synonyms this one is."""
    return COLUMNS.get(name_key(name))


def with_standard_names(fields: Mapping[str, Any]) -> dict[str, Any]:
    named = [(column, value) for name, value in fields.items() if len(name) < 60 and (column := column_named(name))]
    named.sort(key=lambda entry: (entry[1] not in (None, ""), -entry[0][1]))
    return {column: value for (column, _), value in named}


def is_message(fields: Mapping[str, Any]) -> bool:
    return "text" in fields and bool({"role", "speaker", "is_user"} & fields.keys())


def json_rows(source: Source, *, sample: bool = False) -> Iterator[Row | Aside]:
    for record in records(source, sample=sample):
        if not isinstance(record, Record):
            yield record
            continue
        outer = with_standard_names(record.fields)
        if not (messages := parts(outer.get("messages"))):
            yield Row(outer, record.line)
            continue
        # A conversation with no id is known by its opening, which may be a system prompt that all of them share.
        opening = [with_standard_names(object_of(messages[index])) for index in range(min(len(messages), 2))]
        key = outer.get("conversation") or outer.get("id") or stable_id(*(_text(fields) for fields in opening))
        shared = {"conversation": key, "title": outer.get("title"), "started": outer.get("at") or outer.get("date")}
        for message in map(object_of, messages):
            yield (
                Skipped("too_long")
                if message.get("oversized")
                else Row(shared | with_standard_names(message), record.line)
            )


def read(source: Source, options: Options, clock: Clock) -> Iterator[Item]:
    return Transcript(lambda: json_rows(source), options, clock).lines()


def _text(fields: Mapping[str, Any]) -> str:
    text = fields.get("text")
    if not isinstance(text, list):
        return text_of(object_of(text).get("text") or text)
    spoken = (part for part in text if object_of(part).get("type") in (None, "text", "input_text", "output_text"))
    return "\n".join(filter(None, (text_of(object_of(part).get("text") or part) for part in spoken)))


def _speaker_label(fields: Mapping[str, Any]) -> str:
    if fields.get("is_user") not in (None, "") and not fields.get("role"):
        return "user" if is_true(fields["is_user"]) else "assistant"
    who = fields.get("role") or fields.get("speaker")
    return text_of(object_of(who).get("role") or object_of(who).get("name") or who).strip()[:200]


@dataclass
class Transcript:
    rows: Callable[[], Iterator[Row | Aside]]
    options: Options
    clock: Clock
    _ids: ContentIds = field(default_factory=ContentIds)
    _opening_digest: str = ""
    _last_times: dict[str, datetime] = field(default_factory=dict)

    def lines(self) -> Iterator[Item]:
        for row in self.rows():
            yield self._line(row) if isinstance(row, Row) else row

    def _line(self, row: Row) -> Line | Skipped:
        fields = row.fields
        text, who = _text(fields), _speaker_label(fields)
        if not text.strip():
            return Skipped("too_long" if fields.get("text") is OVERSIZED else "empty")
        role = self._role(who, fields)
        if isinstance(role, Skipped):
            return role
        written = self._written_time(row)
        named = text_of(fields.get("conversation")).strip()
        self._opening_digest = self._opening_digest or stable_id(written, role, text)
        thread = Thread(f"file-{stable_id(named or self._opening_digest)}", text_of(fields.get("title")) or named)
        at = self.clock.absolute(written) or self._last_times.get(thread.id)
        if at := at or self.clock.read(fields.get("started"), row.line):
            if len(self._last_times) > _MAX_THREADS:
                self._last_times.clear()
            self._last_times[thread.id] = at
        speaker = text_of(fields.get("speaker")).strip() or who
        return Line(
            thread=thread,
            # Not the file's own ids: every table numbers its rows from 1.
            id=self._ids.next(named, written or thread.id, role, text),
            role=role,
            text=text,
            at=at,
            kind=_KINDS.get(label_of(fields.get("kind")), "utterance"),
            speaker="" if fold(speaker) in ROLES else speaker,
            off_record=is_true(fields.get("off_record")),
        )

    def _written_time(self, row: Row) -> datetime | None:
        at, date, time = (text_of(row.fields.get(name)).strip() for name in ("at", "date", "time"))
        for value in filter(None, (at, date and time and f"{date} {time}", date, time)):
            if written := self.clock.parse(value, row.line):
                return written
        if at or date or time:
            raise not_a_date(at or date or time, row.line)
        return None

    @cached_property
    def _own_names(self) -> set[str]:
        return set(map(fold, [self.options.speaker] if self.options.speaker else self.options.own_names)) - {""}

    def _known_role(self, who: str) -> str:
        if fold(who) in self._own_names and (self.options.speaker or fold(who) not in ROLES):
            return "user"
        return ROLES.get(fold(who)) or ("companion" if fold(who) in map(fold, self.options.companion_names) else "")

    def _role(self, who: str, fields: Mapping[str, Any]) -> Role | Skipped:
        role = self._known_role(who)
        if role == "user":
            speaker = fold(text_of(fields.get("speaker")).strip())
            if self.options.speaker and speaker and speaker not in self._own_names and speaker not in ROLES:
                return Skipped("other_person")
            return "user"
        if role == "machine":
            return Skipped("not_speech")
        if role == "companion":
            return "companion"
        if not who:
            return Skipped("no_role")
        self._check_person_is_named()
        # Anyone else in a cast of names is kept, under their name, on the side that is never evidence.
        return Skipped("no_role") if fields.get("role") and not self.options.speaker else "companion"

    def _check_person_is_named(self) -> None:
        if self._other_names is not None:
            raise which_speaker(self._other_names)

    @cached_property
    def _other_names(self) -> list[str] | None:
        """The file's speakers if none of them is known to be the person, else None."""
        names: dict[str, None] = {}
        for row in self.rows():
            if isinstance(row, Row) and (who := _speaker_label(row.fields)):
                if self._known_role(who) == "user":
                    return None
                if len(names) < MOST_OFFERED:
                    names[who] = None
        return list(names)
