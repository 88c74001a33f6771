"""Bytes to text, a chunk at a time, whatever encoding and line ends the file was saved with."""

import codecs
import io
import math
from collections.abc import Iterator
from typing import IO

from charset_normalizer import from_bytes

from .problems import Unreadable, gettext_noop, shown

CHUNK_BYTES = 1 << 18
WESTERN = "cp1252"
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", WESTERN]
MOST_UNTIDY = 0.5

_ERRORS = "memory_admin.mark"

# Undecodable bytes become a lone surrogate, which the import replaces and reports like any other.
codecs.register_error(_ERRORS, lambda error: ("\udc80", error.end))


def check_encoding(name: str) -> None:
    try:
        b"a".decode(name, _ERRORS)
    except (LookupError, ValueError):
        raise Unreadable(gettext_noop("“%(name)s” is not a known encoding."), name=shown(name)) from None


def _encoding_of(sample: bytes) -> str:
    matches = from_bytes(sample, cp_isolation=ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    # The library ranks by how tidy the text looks, and chat is untidy: a byte order mark or valid UTF-8 says more.
    certain = [match for match in matches if match.bom or (match.encoding == "utf_8" and not _is_wide(sample))]
    for match in certain or [match for match in matches if match.chaos < MOST_UNTIDY]:
        return match.encoding
    raise Unreadable(
        gettext_noop(
            "The file is not UTF-8, UTF-16 or Windows-1252. Save it as UTF-8, "
            "or name its encoding in the “encoding” option (such as cp1251, gbk or shift_jis)."
        )
    )


def _is_wide(chunk: bytes) -> bool:
    """UTF-16 of plain letters is valid ASCII too, with every other byte a NUL."""
    return chunk.count(0) * 4 > len(chunk)


def _whole_characters(chunk: bytes) -> bytes:
    """The chunk, ending neither inside a UTF-8 sequence nor inside a UTF-16 pair, which would rule those out."""
    ends = range(len(chunk) // 4 * 4 - 4, 0, -4)
    whole = (n for n in ends if chunk[n] >> 6 != 0b10 and all(byte >> 2 != 0xD8 >> 2 for byte in chunk[n - 2 : n]))
    shorter = chunk[: next(whole, None)]
    return chunk if shorter.isascii() else shorter


class Text:
    """An iterable of chunks of text with \\n line ends and no byte order mark."""

    def __init__(self, stream: IO[bytes], encoding: str = "") -> None:
        self._stream = stream
        self.encoding = encoding
        """If none was named, blank until a reading gets past what is plain ASCII."""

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
        # ASCII says nothing about the encoding, and a large file may have its first accent anywhere.
        while chunk and not self.encoding and chunk.isascii() and not _is_wide(chunk):
            yield chunk.decode("ascii")
            chunk = self._stream.read(CHUNK_BYTES)
        if chunk and not self.encoding:
            chunk += self._stream.read(CHUNK_BYTES)
            self.encoding = _encoding_of(_whole_characters(chunk))
        decoder = codecs.getincrementaldecoder(self.encoding or "ascii")(_ERRORS)
        try:
            while chunk:
                yield decoder.decode(chunk)
                chunk = self._stream.read(CHUNK_BYTES)
            yield decoder.decode(b"", final=True)
        except UnicodeError:
            message = gettext_noop("The file is not in the encoding “%(name)s”.")
            raise Unreadable(message, name=shown(self.encoding)) from None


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
