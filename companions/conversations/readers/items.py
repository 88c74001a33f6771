"""What readers take and give. The same file and options always give the same items in the same order."""

import unicodedata
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from typing import Literal

from companions.conversations.content_ids import stable_id as stable_id
from companions.language.characters import UNSTORABLE

Role = Literal["user", "companion"]
Kind = Literal["utterance", "action", "document"]
DateOrder = Literal["day-first", "month-first"]

MAX_TEXT_CHARACTERS = 200_000
MAX_NAME_CHARACTERS = 100


@dataclass(frozen=True, kw_only=True)
class Options:
    now: datetime
    zone: tzinfo = UTC
    """For times that state no zone."""
    own_names: tuple[str, ...] = ()
    """The importing person's user id and name, to find them in a file about several people."""
    companion_names: tuple[str, ...] = ()
    format: str = ""
    encoding: str = ""
    date_order: DateOrder | None = None
    file_user: str = ""
    speaker: str = ""


@dataclass(frozen=True, slots=True)
class Thread:
    id: str
    title: str = ""
    role_play: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Line:
    thread: Thread
    id: str
    role: Role
    text: str
    at: datetime | None
    kind: Kind = "utterance"
    speaker: str = ""
    off_record: bool = False
    attachment: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Fact:
    id: str
    text: str
    at: datetime | None


@dataclass(frozen=True, slots=True)
class Skipped:
    reason: str
    count: int = 1


@dataclass(frozen=True, slots=True)
class Notice:
    """Something the owner should know about what was imported."""

    reason: str
    count: int = 1


@dataclass(frozen=True, slots=True)
class Pause:
    """Nothing yet: lets the caller end its batch in the middle of a long record."""


Item = Line | Fact | Skipped | Notice | Pause


def storable(text: str) -> tuple[str, int]:
    """The text with NULs and lone surrogates replaced, and how many there were."""
    return UNSTORABLE.subn("\ufffd", text)


def storable_name(name: str) -> str:
    return storable(name[:MAX_NAME_CHARACTERS])[0]


def text_of(value: object) -> str:
    """A field that should be text; numbers count, as ids and one-word answers are often saved as numbers."""
    if isinstance(value, str):
        return value
    return str(value) if isinstance(value, int | float) and not isinstance(value, bool) else ""


def label_of(value: object) -> str:
    """A field that holds one of a few fixed words."""
    return unicodedata.normalize("NFKC", text_of(value)).strip(" .").lower()


def object_of(value: object) -> dict:
    return value if isinstance(value, dict) else {}


def is_true(value: object) -> bool:
    return value is True or label_of(value) in ("true", "1", "yes")
