"""An upload as a list of sources: the file itself, or the members of a zip, which are never unpacked to disk."""

import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from .decoding import Text
from .problems import TooLarge, Unreadable, gettext_noop

MAX_BYTES = 2 * 1024**3
MAX_DIRECTORY_BYTES = 8 * 1024**2

_CONVERSATIONS = re.compile(r"conversations(?:[-_]\d+)?\.json", re.IGNORECASE)
_TEXT_SUFFIXES = {".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".txt", ".md", ".markdown"}
_OFFICE_MEMBERS = {"[Content_Types].xml", "mimetype"}
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError)


def too_large() -> TooLarge:
    return TooLarge(gettext_noop("The file is larger than the limit of 2 GB once unpacked."))


def _damaged() -> Unreadable:
    return Unreadable(gettext_noop("The zip file is cut off or damaged. Download it again."))


@dataclass
class Source:
    """One file, which can be read from its start any number of times."""

    name: str
    size: int
    open: Callable[[], IO[bytes]]
    encoding: str = ""
    in_zip: bool = False
    guessed_western: bool = False
    _streams: list[IO[bytes]] = field(default_factory=list)

    @contextmanager
    def text(self) -> Iterator[Text]:
        try:
            with self.open() as stream:
                text = Text(stream, self.encoding)
                self._streams.append(stream)
                try:
                    yield text
                finally:
                    self._streams.remove(stream)
                    self.guessed_western |= text.guessed_western
        except _ZIP_ERRORS:
            if self.in_zip:
                raise _damaged() from None
            raise

    @property
    def position(self) -> int:
        """How many bytes the outermost reading has taken."""
        return self._streams[0].tell() if self._streams else 0


@dataclass
class Contents:
    sources: list[Source]
    other_files: int = 0


class _ZipFile(io.FileIO):
    """zipfile reads the whole directory into memory at once, so a huge one is refused before it does."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size is not None and size > MAX_DIRECTORY_BYTES:
            raise TooLarge(gettext_noop("The zip file holds too many files. Zip only the ones to import."))
        return super().read(-1 if size is None else size)

    def seek(self, offset: int, whence: int = 0, /) -> int:
        if offset < 0 and whence == 0:
            raise zipfile.BadZipFile
        return super().seek(offset, whence)


@contextmanager
def opened(path: Path, *, name: str = "", encoding: str = "") -> Iterator[Contents]:
    size = path.stat().st_size
    if size > MAX_BYTES:
        raise too_large()
    with _ZipFile(path) as file:
        if file.read(4) not in (b"PK\x03\x04", b"PK\x05\x06"):
            yield Contents([Source(name, size, lambda: path.open("rb"), encoding)])
            return
        try:
            archive = zipfile.ZipFile(file)
        except _ZIP_ERRORS:
            raise _damaged() from None
        with archive:
            yield _members(archive, encoding)


def _members(archive: zipfile.ZipFile, encoding: str) -> Contents:
    # zipfile stops at a member's declared size, so an understated one cannot get past this check.
    if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
        raise too_large()
    if _OFFICE_MEMBERS & set(archive.namelist()):
        raise Unreadable(gettext_noop("This is an office document or an e-book. Save it as CSV or plain text."))
    members = [m for m in archive.infolist() if not m.is_dir() and not _is_clutter(m.filename)]
    members.sort(key=lambda member: member.filename)
    # Beside their conversations, ChatGPT and Claude ship account data and a second copy as HTML.
    wanted = [m for m in members if _CONVERSATIONS.fullmatch(_path(m.filename).name)]
    wanted = wanted or [m for m in members if _path(m.filename).suffix.lower() in _TEXT_SUFFIXES]
    for member in wanted:
        if member.flag_bits & 1:
            raise Unreadable(gettext_noop("The zip file is protected by a password. Unpack it first."))
        # The other methods cannot be unpacked a bounded chunk at a time.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Unreadable(gettext_noop("The zip file uses an unusual compression. Unpack it, or zip it again."))
    sources = [Source(m.filename, m.file_size, partial(archive.open, m), encoding, in_zip=True) for m in wanted]
    return Contents(sources, other_files=len(members) - len(wanted))


def _path(name: str) -> PurePosixPath:
    return PurePosixPath(name.replace("\\", "/"))


def _is_clutter(name: str) -> bool:
    return "__MACOSX" in _path(name).parts or _path(name).name.startswith(".")
