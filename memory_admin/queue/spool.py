"""Uploads wait in the data folder, one folder a person, until their import ends."""

import math
import os
import shutil
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Protocol
from uuid import UUID

from django.conf import settings

from companions.accounts.models import Person
from companions.conversations.readers import archive

CHUNK_BYTES = 1 << 20
STALLED_SECONDS = 600
ABANDONED_SECONDS = 3600
KEPT_OPEN = 8


class OpenFile(Protocol):
    """An upload that this process is part of the way through."""

    path: Path

    def close(self) -> None: ...


_open: dict[UUID, OpenFile] = {}
_open_lock = threading.Lock()


def _root() -> Path:
    return Path(settings.DATA_DIR, "imports")


def path_of(person_id: int, uid: UUID) -> Path:
    return _root() / str(person_id) / uid.hex


def reserve(path: Path) -> None:
    _root().mkdir(mode=0o700, parents=True, exist_ok=True)
    path.parent.mkdir(mode=0o700, exist_ok=True)
    path.touch()


def release_unused(path: Path) -> None:
    with suppress(FileNotFoundError):
        if not path.stat().st_size:
            path.unlink()


def lately_written(person_id: int) -> set[UUID]:
    """The person's files, without those that a stalled client or a killed process has left."""
    paths = (_root() / str(person_id)).glob("[0-9a-f]" * 32)
    return {UUID(path.name) for path in paths if _idle_seconds(path) < STALLED_SECONDS}


def _idle_seconds(path: Path) -> float:
    try:
        return time.time() - path.stat().st_mtime
    except FileNotFoundError:
        return math.inf


def write(path: Path, chunks: Iterable[bytes]) -> None:
    reserve(path)
    with path.open("wb") as file:
        for chunk in chunks:
            if file.tell() + len(chunk) > archive.MAX_BYTES:
                raise archive.too_large()
            file.write(chunk)
        file.flush()
        os.fsync(file.fileno())


def discard_files(person: Person) -> None:
    shutil.rmtree(_root() / str(person.pk), ignore_errors=True)
    close_ended()


def take_open(uid: UUID) -> OpenFile | None:
    with _open_lock:
        return _open.pop(uid, None)


def keep_open(uid: UUID, file: OpenFile) -> None:
    with _open_lock:
        _open[uid] = file
        if len(_open) > KEPT_OPEN:
            _open.pop(next(iter(_open))).close()


def close_ended() -> None:
    """Lets go of files that were removed, here or by another process, and of the words read from them."""
    with _open_lock:
        for uid in [uid for uid, file in _open.items() if not file.path.exists()]:
            _open.pop(uid).close()


def discard_abandoned(needed: Iterable[UUID]) -> None:
    """Files that a killed process left: half an upload, or one whose import had just ended."""
    kept = {uid.hex for uid in needed}
    for path in _root().glob("*/*"):
        if path.name not in kept and _idle_seconds(path) > ABANDONED_SECONDS:
            path.unlink(missing_ok=True)
