"""Memory Admin's own export: one object of named sections, most of them long arrays."""

from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

from .archive import Source
from .json_cursor import OVERSIZED, Cursor
from .problems import Unreadable, gettext_noop, shown

FORMAT = "memory-admin"
VERSION = 1

# A message of 200,000 characters, every one of them escaped as a surrogate pair, fits.
_ROW_CHARACTERS = 4 << 20


class Sections:
    """Gives sections in the order asked for: in one pass if that is the file's order, and whatever its order is."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._open = ExitStack()
        self._cursor: Cursor
        self._keys: Iterator[str] = iter(())
        self._all_keys: set[str] | None = None
        self._seen: set[str] | None = None

    def close(self) -> None:
        self._open.close()

    def value(self, name: str) -> Any:
        value = self._cursor.value(_ROW_CHARACTERS) if self._seek(name) else None
        return None if value is OVERSIZED else value

    def rows(self, name: str) -> Iterator[Any]:
        if not self._seek(name):
            return
        if self._cursor.peek() != "[":
            self._cursor.skip()
            return
        for _ in self._cursor.elements():
            yield self._cursor.value(_ROW_CHARACTERS)

    def finish(self) -> None:
        """Reads on to the end, so that a file cut off after the last section asked for is noticed too."""
        for _ in self._keys:
            self._cursor.skip()

    def _seek(self, name: str) -> bool:
        while self._all_keys is None or name in self._all_keys:
            for key in self._keys:
                if self._seen is not None and len(self._seen) < 1000:
                    self._seen.add(key)
                if key == name:
                    return True
                self._cursor.skip()
            self._all_keys = self._seen
            self._open.close()
            self._cursor = Cursor(self._open.enter_context(self._source.text()))
            next(self._cursor.documents(), None)
            self._keys = self._cursor.members() if self._cursor.peek() == "{" else iter(())
            self._seen = self._seen or set()
        return False


def is_own(source: Source) -> bool:
    sections = Sections(source)
    try:
        if sections.value("format") != FORMAT:
            return False
        version = sections.value("version")
    except Unreadable:
        return False
    finally:
        sections.close()
    if str(version) != str(VERSION):
        raise Unreadable(
            gettext_noop("This export has format version %(found)s, and this server reads version %(known)s."),
            found=shown(version),
            known=VERSION,
        )
    return True
