"""Containers that grow with the file, and so live in nameless temporary files."""

import json
import sqlite3
import tempfile
import weakref
from array import array
from collections.abc import Sequence
from typing import Any

from .items import stable_id


class DiskList(Sequence[Any]):
    """An append-only list of JSON values."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._offsets = array("q", [0])
        weakref.finalize(self, self._file.close)

    def append(self, value: object) -> None:
        self._file.seek(self._offsets[-1])
        self._offsets.append(self._offsets[-1] + self._file.write(json.dumps(value).encode()))

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, index: Any) -> Any:
        start, end = self._offsets[index], self._offsets[index + 1]
        self._file.seek(start)
        return json.loads(self._file.read(end - start))


class ContentIds:
    """Ids for lines that have none: their content, and how many times it came before.

    So "ok" said twice stays two lines, and lines added to or removed from a file leave the others' ids alone.
    """

    def __init__(self) -> None:
        # A reading can be continued by another thread, never by two at once.
        self._seen = sqlite3.connect("", check_same_thread=False)
        self._seen.execute("CREATE TABLE seen (digest BLOB PRIMARY KEY, times INTEGER) WITHOUT ROWID")
        weakref.finalize(self, self._seen.close)

    def next(self, *content: object) -> str:
        digest = stable_id(*content)
        key = bytes.fromhex(digest)
        (times,) = self._seen.execute("SELECT times FROM seen WHERE digest = ?", (key,)).fetchone() or (0,)
        self._seen.execute("INSERT OR REPLACE INTO seen VALUES (?, ?)", (key, times + 1))
        return stable_id(digest, times) if times else digest
