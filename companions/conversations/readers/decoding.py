"""Bytes to text, a chunk at a time, whatever encoding and line ends the file was saved with."""

import codecs
import io
import re
from collections.abc import Iterator
from typing import IO

from .problems import Unreadable, gettext_noop, shown

CHUNK_BYTES = 1 << 18

# UTF-32 first: its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_HIGH_RUN = re.compile(rb"[\x80-\xff]+")
_UNDECODED = re.compile("[\udc80-\udcff]")
_NOT_ASCII = re.compile("[^\x00-\x7f]")
_ERRORS = "memory_admin.mark"

# Undecodable bytes become a lone surrogate, which the import replaces and reports like any other.
codecs.register_error(_ERRORS, lambda error: ("\udc80", error.end))


def check_encoding(name: str) -> None:
    try:
        b"a".decode(name, _ERRORS)
    except (LookupError, ValueError):
        raise Unreadable(gettext_noop("“%(name)s” is not a known encoding."), name=shown(name)) from None


def _evident_encoding(head: bytes) -> str:
    for mark, name in _MARKS:
        if head.startswith(mark):
            return name
    sample = head[:2048]
    even, odd = sample[0::2].count(0), sample[1::2].count(0)
    if max(even, odd) > max(1, len(sample) // 8) and min(even, odd) * 8 < max(even, odd):
        return "utf-16-be" if even > odd else "utf-16-le"
    return ""


def _guessed_encoding(chunk: bytes) -> str:
    """Decided on the first bytes outside ASCII: UTF-8, perhaps damaged, or else the Western code page."""
    text = codecs.getincrementaldecoder("utf-8")(_ERRORS).decode(chunk)
    bad = len(_UNDECODED.findall(text))
    if len(_NOT_ASCII.findall(text)) - bad >= bad:
        return "utf-8"
    runs = [len(run) for run in _HIGH_RUN.findall(chunk)]
    # Western accents stand alone or in pairs; whole words of high bytes are another script.
    if sum(size for size in runs if size > 3) * 4 > sum(runs):
        raise Unreadable(
            gettext_noop(
                "The file is not UTF-8, UTF-16 or Windows-1252. Save it as UTF-8, "
                "or name its encoding in the “encoding” option (such as cp1251, gbk or shift_jis)."
            )
        )
    return "cp1252"


class Text:
    """An iterable of chunks of text with \\n line ends and no byte order mark."""

    def __init__(self, stream: IO[bytes], encoding: str = "") -> None:
        self._stream = stream
        self._named = encoding
        self.guessed_western = False

    def peek(self) -> bytes:
        start = self._stream.read(4096)
        self._stream.seek(0)
        return start

    def __iter__(self) -> Iterator[str]:
        newlines = io.IncrementalNewlineDecoder(None, translate=True)
        for number, text in enumerate(self._decoded()):
            yield newlines.decode(text if number else text.lstrip("\ufeff"))
        yield newlines.decode("", final=True)

    def _decoded(self) -> Iterator[str]:
        chunk = self._stream.read(CHUNK_BYTES)
        name = _evident_encoding(chunk) or self._named
        while chunk and not name:
            if chunk.isascii():
                yield chunk.decode("ascii")
                chunk = self._stream.read(CHUNK_BYTES)
            else:
                chunk += self._stream.read(CHUNK_BYTES)
                name = _guessed_encoding(chunk)
                self.guessed_western = name == "cp1252"
        decoder = codecs.getincrementaldecoder(name or "ascii")(_ERRORS)
        try:
            while chunk:
                yield decoder.decode(chunk)
                chunk = self._stream.read(CHUNK_BYTES)
            yield decoder.decode(b"", final=True)
        except UnicodeError:
            raise Unreadable(gettext_noop("The file is not in the encoding “%(name)s”."), name=shown(name)) from None


def lines(chunks: Text, longest: int) -> Iterator[str]:
    """Lines with their \\n. One that is longer than `longest` comes in pieces."""
    rest = ""
    for chunk in chunks:
        *whole, rest = (rest + chunk).split("\n")
        for line in whole:
            yield line + "\n"
        while len(rest) > longest:
            yield rest[:longest]
            rest = rest[longest:]
    if rest:
        yield rest
