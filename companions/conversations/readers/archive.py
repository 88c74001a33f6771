"""An upload as a list of sources: the file itself, or the members of a zip, which are read without unpacking them."""

import io
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from .decoding import WESTERN, Text
from .problems import TooLarge, Unreadable, gettext_noop

MAX_BYTES = 2 * 1024**3
MAX_DIRECTORY_BYTES = 8 * 1024**2
MAX_DEPTH = 3
MAX_INNER_ZIPS = 200
MAX_MEMBERS = 200_000

# Beside and below these, an app ships account data, attachments and a second copy as HTML.
_MAIN_FILE = re.compile(
    r"(?:^|/)(?:conversations(?:[-_]\d+)?\.json|prod-grok-backend\.json|_chat\.txt"
    r"|[^/]{0,40}gemini[^/]{0,40}/[^/]{0,20}activi[^/]{0,20}\.json|(?:chat|data)export_[^/]*/result\.json)$",
    re.IGNORECASE,
)
_MEMORY_FILE = re.compile(r"(?:^|/)memories(?:/[^/]+)?\.json$", re.IGNORECASE)
_HTML_EXPORT = re.compile(
    r"gemini[^/]{0,40}/[^/]{0,20}activi[^/]{0,20}\.html$|export_[^/]{0,40}/(?:messages|export_results)\.html$",
    re.IGNORECASE,
)
_SUFFIXES = {".zip", ".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".txt", ".md", ".markdown"}
_OFFICE_MEMBERS = {"[Content_Types].xml", "mimetype"}
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError)


def too_large() -> TooLarge:
    return TooLarge(gettext_noop("The file is larger than the limit of 2 GB once unpacked."))


def _too_many_files() -> TooLarge:
    return TooLarge(gettext_noop("The zip file holds too many files. Zip only the ones to import."))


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
    alone: bool = True
    """No other file of the upload is read."""
    users: "Source | None" = None
    """The users.json beside it, in which Claude names the owners of its memories."""
    guessed_encoding: str = ""
    _streams: list[IO[bytes]] = field(default_factory=list)

    @contextmanager
    def text(self) -> Iterator[Text]:
        try:
            with self.open() as stream:
                text = Text(stream, self.encoding or self.guessed_encoding)
                self._streams.append(stream)
                try:
                    yield text
                finally:
                    self._streams.remove(stream)
                    if text.encoding and not self.encoding:
                        self.guessed_encoding = text.encoding
        except _ZIP_ERRORS:
            if self.in_zip:
                raise _damaged() from None
            raise

    @property
    def guessed_western(self) -> bool:
        return self.guessed_encoding == WESTERN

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
            raise _too_many_files()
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
    with ExitStack() as stack:
        file = stack.enter_context(_ZipFile(path))
        if file.read(4) not in (b"PK\x03\x04", b"PK\x05\x06"):
            yield Contents([Source(name, size, lambda: path.open("rb"), encoding)])
            return
        zips = _Zips(stack, path.parent, encoding)
        try:
            zips.add(file, depth=1)
        except _ZIP_ERRORS:
            raise _damaged() from None
        for source in zips.contents.sources:
            source.alone = len(zips.contents.sources) == 1
        yield zips.contents


class _Zips:
    """Gathers the sources of a zip and of the zips inside it, which all share one set of limits."""

    def __init__(self, stack: ExitStack, folder: Path, encoding: str) -> None:
        self.contents = Contents([])
        self._stack, self._folder, self._encoding = stack, folder, encoding
        self._unpacked_bytes = self._inner_bytes = self._inner_zips = self._members = 0

    def add(self, file: _ZipFile, depth: int) -> None:
        archive = self._stack.enter_context(zipfile.ZipFile(file))
        members = [m for m in archive.infolist() if not m.is_dir() and not _is_clutter(m.filename)]
        wanted = _wanted(members)
        inner = [member for member in wanted if _suffix(member) == ".zip"]
        # zipfile stops at a member's declared size, so an understated one cannot get past these checks.
        inner_bytes = sum(member.file_size for member in inner)
        self._unpacked_bytes += sum(member.file_size for member in archive.infolist()) - inner_bytes
        self._inner_bytes += inner_bytes
        self._inner_zips += len(inner)
        self._members += len(archive.infolist())
        if max(self._unpacked_bytes, self._inner_bytes) > MAX_BYTES:
            raise too_large()
        if self._inner_zips > MAX_INNER_ZIPS or self._members > MAX_MEMBERS:
            raise _too_many_files()
        if inner and depth == MAX_DEPTH:
            message = gettext_noop("The zip files are nested more than %(most)s deep. Unpack the outer ones first.")
            raise Unreadable(message, most=MAX_DEPTH)
        self.contents.other_files += len(members) - len(wanted)
        users = {_path(m.filename).parent: m for m in members if _path(m.filename).name == "users.json"}
        for member in wanted:
            if _suffix(member) == ".zip":
                self.add(self._copy_of(archive, member), depth + 1)
            else:
                self.contents.sources.append(source := self._source(archive, member))
                if beside := users.get(_path(member.filename).parent):
                    source.users = self._source(archive, beside)

    def _source(self, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Source:
        _check_readable(member)
        return Source(member.filename, member.file_size, partial(archive.open, member), self._encoding, in_zip=True)

    def _copy_of(self, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> _ZipFile:
        """A zip is read out of order, which a compressed one cannot be. The copy has no name, so it cannot linger."""
        _check_readable(member)
        copy = self._stack.enter_context(tempfile.TemporaryFile(dir=self._folder))  # noqa: SIM115
        with archive.open(member) as packed:
            shutil.copyfileobj(packed, copy)
        copy.flush()
        return self._stack.enter_context(_ZipFile(copy.fileno(), closefd=False))


def _wanted(members: list[zipfile.ZipInfo]) -> list[zipfile.ZipInfo]:
    paths = {member: _path(member.filename) for member in sorted(members, key=lambda member: member.filename)}
    if _OFFICE_MEMBERS & set(map(str, paths.values())):
        raise Unreadable(gettext_noop("This is an office document or an e-book. Save it as CSV or plain text."))
    exports = {path.parent for path in paths.values() if _MAIN_FILE.search(str(path))}
    if not exports and any(_HTML_EXPORT.search(str(path)) for path in paths.values()):
        raise Unreadable(gettext_noop("This export is in HTML. Make it again, and choose JSON as its format."))
    return [
        member
        for member, path in paths.items()
        if _MAIN_FILE.search(str(path))
        or _MEMORY_FILE.search(str(path))
        or (_suffix(member) in _SUFFIXES and exports.isdisjoint(path.parents))
    ]


def _check_readable(member: zipfile.ZipInfo) -> None:
    if member.flag_bits & 1:
        raise Unreadable(gettext_noop("The zip file is protected by a password. Unpack it first."))
    # The other methods cannot be unpacked a bounded chunk at a time.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Unreadable(gettext_noop("The zip file uses an unusual compression. Unpack it, or zip it again."))


def _suffix(member: zipfile.ZipInfo) -> str:
    return _path(member.filename).suffix.lower()


def _path(name: str) -> PurePosixPath:
    # A name can be 64 KB long, and have as many parents.
    return PurePosixPath(name[-1000:].replace("\\", "/").lstrip("/"))


def _is_clutter(name: str) -> bool:
    return "__MACOSX" in _path(name).parts or _path(name).name.startswith(".")
