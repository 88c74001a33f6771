"""A cursor over JSON text that arrives in chunks.

Values that fit in memory go through the standard decoder; the caller steps into larger ones. Unlike yajl, that
decoder keeps lone surrogates and raw NULs, so that the import can replace them and say so.
"""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, Final

from .problems import Unreadable, gettext_noop

OVERSIZED: Final = object()
"""Stands for a value that is too long to hold in memory, or too deeply nested to decode."""

_decode = json.JSONDecoder(strict=False).raw_decode
_SPACE = re.compile(r"[ \t\n\r\ufeff]*")
_STRUCTURE = re.compile(r'["\[\]{}]')
_STRING_BODY = re.compile(r'(?:[^"\\]++|\\.)*+', re.DOTALL)
_LINE_END = re.compile("\n")
# A failure this close to the buffer's end may be a token that the next chunk completes ("-Infinit", "\ud83").
_LONGEST_TOKEN = 12


class Cursor:
    def __init__(self, chunks: Iterable[str]) -> None:
        self._chunks = iter(chunks)
        self._buffer = ""
        self._at = 0
        self._ended = False
        self._line = 1
        self._counted_to = 0

    @property
    def line(self) -> int:
        self._line += self._buffer.count("\n", self._counted_to, self._at)
        self._counted_to = self._at
        return self._line

    def peek(self) -> str:
        """The next character that is not white space, or "" at the end."""
        while True:
            self._at = _SPACE.match(self._buffer, self._at).end()  # type: ignore[union-attr]
            if self._at < len(self._buffer):
                return self._buffer[self._at]
            if not self._fill():
                return ""

    def documents(self) -> Iterator[None]:
        """Stops before each top-level value: one in JSON, many in JSON Lines. Comments and fences are passed over."""
        while first := self.peek():
            if first in "/#`":
                self._find(_LINE_END)
            elif first in ",\0\x1a":
                self._at += 1
            else:
                yield

    def elements(self) -> Iterator[None]:
        """Steps into an array and stops before each element, which the caller must consume."""
        return self._entries("[", "]")

    def members(self) -> Iterator[str]:
        """Steps into an object and gives each key; the caller must consume its value."""
        for _ in self._entries("{", "}"):
            key = self.fitting(1 << 16)
            if not isinstance(key, str):
                raise self._broken()
            self._expect(":")
            yield key

    def fitting(self, limit: int) -> Any:
        """The next value if it is at most about `limit` characters long; else OVERSIZED, and the cursor stays."""
        self.peek()
        while True:
            try:
                value, end = _decode(self._buffer, self._at)
            except json.JSONDecodeError as error:
                if not error.msg.startswith("Unterminated") and error.pos < len(self._buffer) - _LONGEST_TOKEN:
                    self._at = error.pos
                    raise self._corrupt() from None
                if self._ended:
                    unfinished = error.msg.startswith("Unterminated") or not set(self._buffer[error.pos :]) & set("]}")
                    self._at = len(self._buffer.rstrip()) if unfinished else error.pos
                    raise (self._cut_off() if unfinished else self._corrupt()) from None
            except RecursionError:
                return OVERSIZED
            except ValueError:
                raise self._corrupt() from None
            else:
                if self._ended or end < len(self._buffer) - _LONGEST_TOKEN:
                    self._at = end
                    return value
            held = len(self._buffer) - self._at
            if held > limit + _LONGEST_TOKEN:
                return OVERSIZED
            # Doubling keeps the repeated attempts linear.
            self._fill(min(held, limit - held))

    def value(self, limit: int) -> Any:
        """The next value, or OVERSIZED; either way the cursor moves past it."""
        value = self.fitting(limit)
        if value is OVERSIZED:
            self.skip()
        return value

    def skip(self) -> None:
        if self.peek() not in ("[", "{", '"'):
            if self.fitting(1 << 16) is OVERSIZED:
                raise self._corrupt()
            return
        depth = 0
        while mark := self._find(_STRUCTURE):
            if mark == '"':
                self._skip_string()
            else:
                depth += 1 if mark in "[{" else -1
            if not depth:
                return
        raise self._cut_off()

    def _skip_string(self) -> None:
        while True:
            self._at = _STRING_BODY.match(self._buffer, self._at).end()  # type: ignore[union-attr]
            if self._buffer.startswith('"', self._at):
                self._at += 1
                return
            if not self._fill():
                raise self._cut_off()

    def _entries(self, opening: str, closing: str) -> Iterator[None]:
        self._expect(opening)
        while self.peek() != closing:
            yield
            if self.peek() != closing:
                self._expect(",")
        self._at += 1

    def _expect(self, mark: str) -> None:
        if self.peek() != mark:
            raise self._broken()
        self._at += 1

    def _find(self, pattern: re.Pattern[str]) -> str:
        """Moves past the next character that matches, and gives it; "" at the end."""
        while not (found := pattern.search(self._buffer, self._at)):
            self._at = len(self._buffer)
            if not self._fill():
                return ""
        self._at = found.end()
        return found[0]

    def _fill(self, wanted: int = 0) -> bool:
        self._line = self.line
        parts, added = [self._buffer[self._at :]], 0
        for chunk in self._chunks:
            parts.append(chunk)
            added += len(chunk)
            if added > max(wanted, 0):
                break
        else:
            self._ended = True
        self._buffer, self._at, self._counted_to = "".join(parts), 0, 0
        return added > 0

    def _broken(self) -> Unreadable:
        return self._corrupt() if self.peek() else self._cut_off()

    def _corrupt(self) -> Unreadable:
        return Unreadable(gettext_noop("The file is damaged: line %(line)s is not valid JSON."), line=self.line)

    def _cut_off(self) -> Unreadable:
        return Unreadable(
            gettext_noop(
                "The file is cut off: its JSON ends unfinished at line %(line)s. Export or download it again."
            ),
            line=self.line,
        )
