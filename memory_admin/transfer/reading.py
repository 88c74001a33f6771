"""An upload being read, kept open from one batch to the next so that it is parsed once."""

import time
from collections.abc import Generator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast
from zoneinfo import ZoneInfo

from companions.accounts.models import Person
from companions.conversations.readers import own
from companions.conversations.readers.items import Fact, Line, Notice, Options, Pause, Skipped
from companions.conversations.readers.problems import Unreadable, gettext_noop
from companions.conversations.readers.upload import open_upload
from memory_admin.queue import spool
from memory_admin.transfer.models import Import
from memory_admin.transfer.restoring import rows

# What one transaction takes on. Memories are fewer because each is compared with all the others.
BATCH_ITEMS = 200
BATCH_MEMORIES = 20
BATCH_CONVERSATIONS = 8
BATCH_CHARACTERS = 300_000
READING_SECONDS = 0.25


@dataclass
class Batch:
    """Items of one type, and what was skipped or noticed among them."""

    items: list[Any] = field(default_factory=list)
    asides: list[Skipped | Notice] = field(default_factory=list)
    is_last: bool = False
    problem: Unreadable | None = None
    _characters: int = 0
    _conversations: int = 0

    def __len__(self) -> int:
        return len(self.items) + len(self.asides)

    def add(self, item: Any) -> bool:
        """False if the item has to wait for the next batch."""
        if isinstance(item, Skipped | Notice):
            self.asides.append(item)
            return True
        if self.items and (type(item) is not type(self.items[0]) or self._is_full()):
            return False
        self.items.append(item)
        if isinstance(item, Line | rows.Message):
            self._characters += len(item.text)
            self._conversations += len(self.items) == 1 or item.thread.id != self.items[-2].thread.id
        return True

    def _is_full(self) -> bool:
        most = BATCH_MEMORIES if isinstance(self.items[0], Fact | rows.Memory) else BATCH_ITEMS
        return (
            len(self.items) >= most
            or self._characters >= BATCH_CHARACTERS
            or self._conversations >= BATCH_CONVERSATIONS
        )


def options_for(person: Person, job: Import) -> dict[str, Any]:
    """What reading depends on besides the file, fixed at the start so that a resumed reading gives the same items."""
    companion = job.companion
    return {
        "zone": person.timezone,
        "own_names": [name for name in (person.user_id, person.name, person.login) if name],
        "companion_names": [companion.slug, companion.name] if companion else [],
    }


def reader_options(job: Import) -> Options:
    given = job.options
    return Options(
        now=job.created_at,
        zone=ZoneInfo(given["zone"]),
        own_names=tuple(given["own_names"]),
        companion_names=tuple(given["companion_names"]),
        date_order=given["date_order"] or None,
        **{name: given[name] for name in ("format", "encoding", "file_user", "speaker")},
    )


class Reading:
    def __init__(self, job: Import) -> None:
        self.path = spool.path_of(job.person_id, job.uid)
        self.progress = 0.0
        self.options = reader_options(job)
        self._items = self._read(self.path, self.options, job.options["name"])
        self._position = 0
        self._next_item: Any = None
        self._batch = Batch()

    def _read(self, path: Path, options: Options, name: str) -> Generator[Any]:
        if not path.exists():
            raise Unreadable(gettext_noop("The uploaded file is gone. Workers must share the server's data folder."))
        with open_upload(path, options, name=name) as upload:
            size = max(upload.size, 1)
            for item in rows.read(upload.first) if upload.format == own.FORMAT else upload.items():
                self.progress = upload.position / size
                yield item

    def batch_at(self, position: int) -> Batch:
        """The items from `position` on; the same batch again if the last one was not stored.

        It is empty if the time ran out while catching up with batches that another process stored.
        """
        if len(self._batch) and position == self._position - len(self._batch):
            return self._batch
        self._batch = batch = Batch()
        deadline = time.monotonic() + READING_SECONDS
        try:
            while time.monotonic() < deadline:
                item, self._next_item = self._next_item or next(self._items), None
                if isinstance(item, Pause):
                    continue
                if self._position >= position and not batch.add(item):
                    self._next_item = item
                    break
                self._position += 1
        except StopIteration:
            batch.is_last = True
        except Unreadable as problem:
            batch.is_last, batch.problem = True, problem
        return batch

    def can_resume_at(self, position: int) -> bool:
        retried = position == self._position - len(self._batch)
        return (position >= self._position or retried) and (bool(self._batch) or not self._batch.is_last)

    def close(self) -> None:
        self._items.close()


def reading_of(job: Import) -> Reading:
    """This process's reading of the file, or a new one. Nobody else has it until it is kept open again."""
    reading = cast(Reading | None, spool.take_open(job.uid))
    if reading and not (reading.can_resume_at(job.position) and reading.options == reader_options(job)):
        reading.close()
        reading = None
    return reading or Reading(job)
