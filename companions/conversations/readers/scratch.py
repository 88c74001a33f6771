"""A list that grows with the file, and so lives in a nameless temporary file."""

import json
import tempfile
import weakref
from array import array
from collections.abc import Sequence
from typing import Any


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
