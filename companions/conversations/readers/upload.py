"""A whole upload: its files, their formats, and one stream of storable items."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from . import archive, chatgpt, claude, documents, mem0, own, plain, sillytavern, tables
from .archive import Source
from .dates import Clock, OrderProbe
from .decoding import check_encoding
from .detection import detect, head_of
from .items import DateOrder, Fact, Item, Line, Notice, Options, Skipped, Thread, storable
from .problems import Unknown, Unreadable, gettext_noop, shown

MAX_TEXT_CHARACTERS = 200_000
MAX_NAME_CHARACTERS = 100

Reader = Callable[[Source, Options, Clock], Iterator[Item]]

READERS: dict[str, Reader] = {
    "chatgpt": chatgpt.read,
    "claude": claude.read,
    "sillytavern": sillytavern.read,
    "mem0": mem0.read,
    "messages": plain.read,
    "csv": tables.read,
    "document": documents.read,
}


@dataclass
class Upload:
    contents: archive.Contents
    options: Options
    format: str
    """That of the first file which can be read; a zip may mix several."""
    first: Source
    _bytes_done: int = 0
    _current: Source | None = None

    @property
    def size(self) -> int:
        return sum(source.size for source in self.contents.sources)

    @property
    def position(self) -> int:
        return self._bytes_done + (self._current or self.first).position

    def items(self) -> Iterator[Item]:
        """Everything in the upload. Our own export is not made of items: see `own.Sections`."""
        if self.contents.other_files:
            yield Skipped("other_file", self.contents.other_files)
        for source in self.contents.sources:
            self._current = source
            with _naming(source):
                found = self.format if source is self.first else _format_of(source, self.options, alone=False)
                if found in READERS:
                    yield from self._read(source, READERS[found])
                else:
                    yield Skipped("other_file")
            self._bytes_done += source.size

    def _read(self, source: Source, reader: Reader) -> Iterator[Item]:
        def find_order() -> DateOrder | None:
            probe = OrderProbe(self.options)
            with suppress(Unreadable):
                for _ in reader(source, self.options, probe):
                    if probe.found:
                        break
            return probe.found

        for item in reader(source, self.options, Clock(self.options, find_order)):
            if isinstance(item, Line | Fact):
                yield from _made_storable(item)
            else:
                yield item
        if source.guessed_western:
            yield Notice("western_encoding")


@contextmanager
def open_upload(path: Path, options: Options, *, name: str = "") -> Iterator[Upload]:
    """Raises `Unreadable` at once for a file that is empty, too large or of no known format."""
    if options.format and options.format not in READERS:
        raise Unreadable(gettext_noop("The “format” option must be one of: %(formats)s."), formats=", ".join(READERS))
    if options.encoding:
        check_encoding(options.encoding)
    with archive.opened(path, name=name, encoding=options.encoding) as contents:
        for source in contents.sources:
            with _naming(source):
                found = _format_of(source, options, alone=len(contents.sources) == 1)
            if found == own.FORMAT and len(contents.sources) > 1:
                raise Unreadable(gettext_noop("A Memory Admin export must be imported on its own."))
            if found:
                yield Upload(contents, options, found, source)
                return
    raise Unreadable(gettext_noop("The zip file holds no conversations, memories or documents in a known format."))


@contextmanager
def _naming(source: Source) -> Iterator[None]:
    try:
        yield
    except Unreadable as problem:
        problem.member = shown(source.name.rpartition("/")[2]) if source.in_zip else ""
        raise


def _format_of(source: Source, options: Options, *, alone: bool) -> str:
    """Among the files of a zip, one in no known format gives "". A damaged one is always an error."""
    try:
        if not options.format:
            return detect(source)
        head_of(source)
    except Unknown:
        if alone:
            raise
        return ""
    # Read as anything else, our export would lose what keeps a psychologist's or a withheld line private.
    return own.FORMAT if own.is_own(source) else options.format


def _made_storable(item: Line | Fact) -> Iterator[Item]:
    if len(item.text) > MAX_TEXT_CHARACTERS:
        yield Skipped("too_long")
        return
    text, replaced = storable(item.text)
    if replaced:
        item = replace(item, text=text)
        yield Notice("replaced_characters", replaced)
    if isinstance(item, Line):
        speaker, title = (storable(name[:MAX_NAME_CHARACTERS])[0] for name in (item.speaker, item.thread.title))
        if (speaker, title) != (item.speaker, item.thread.title):
            item = replace(item, speaker=speaker, thread=Thread(item.thread.id, title))
    yield item
