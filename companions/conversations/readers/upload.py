"""A whole upload: its files, their formats, and one stream of storable items."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from . import (
    archive,
    chatgpt,
    claude,
    documents,
    gemini,
    grok,
    librechat,
    mem0,
    memories,
    open_webui,
    own,
    plain,
    sillytavern,
    tables,
    telegram,
    whatsapp,
)
from .archive import Source
from .dates import Clock, OrderProbe
from .decoding import check_encoding
from .detection import begins_as_json, detect, head_of
from .items import MAX_TEXT_CHARACTERS, DateOrder, Fact, Item, Line, Notice, Options, Skipped, storable, storable_name
from .problems import Unknown, Unreadable, gettext_noop, shown

Reader = Callable[[Source, Options, Clock], Iterator[Item]]

READERS: dict[str, Reader] = {
    "chatgpt": chatgpt.read,
    "claude": claude.read,
    "gemini": gemini.read,
    "grok": grok.read,
    "open-webui": open_webui.read,
    "librechat": librechat.read,
    "sillytavern": sillytavern.read,
    "telegram": telegram.read,
    "whatsapp": whatsapp.read,
    "mem0": mem0.read,
    "memories": memories.read,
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
            with _naming_member_in_errors(source):
                found = self.format if source is self.first else _format_of(source, self.options)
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


def check_options(options: Options) -> None:
    if options.format and options.format not in READERS:
        raise Unreadable(gettext_noop("The “format” option must be one of: %(formats)s."), formats=", ".join(READERS))
    if options.encoding:
        check_encoding(options.encoding)


@contextmanager
def open_upload(path: Path, options: Options, *, name: str = "") -> Iterator[Upload]:
    """Raises `Unreadable` at once for a file that is empty, too large or of no known format."""
    check_options(options)
    with archive.opened(path, name=name, encoding=options.encoding) as contents:
        for source in contents.sources:
            with _naming_member_in_errors(source):
                found = _format_of(source, options)
            if found == own.FORMAT and len(contents.sources) > 1:
                raise Unreadable(gettext_noop("A Memory Admin export must be imported on its own."))
            if found:
                yield Upload(contents, options, found, source)
                return
    raise Unreadable(gettext_noop("The zip file holds no conversations, memories or documents in a known format."))


@contextmanager
def _naming_member_in_errors(source: Source) -> Iterator[None]:
    try:
        yield
    except Unreadable as problem:
        problem.member = shown(source.name.rpartition("/")[2]) if source.in_zip else ""
        raise


def _format_of(source: Source, options: Options) -> str:
    """Among the files of a zip, one in no known format gives "". A damaged one is always an error."""
    try:
        # Memories that come as JSON are Claude's or mem0's, and not one a line.
        if not options.format or (begins_as_json(head_of(source)) and options.format == "memories"):
            return detect(source)
    except Unknown:
        if source.alone:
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
        speaker, title = storable_name(item.speaker), storable_name(item.thread.title)
        if (speaker, title) != (item.speaker, item.thread.title):
            item = replace(item, speaker=speaker, thread=replace(item.thread, title=title))
    yield item
