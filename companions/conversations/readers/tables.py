"""CSV of messages, with any common separator, and perhaps a title above the header."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from .archive import Source
from .dates import Clock
from .decoding import lines
from .items import Item, Options, Skipped
from .plain import Row, Transcript, is_message, with_standard_names
from .problems import Unknown, Unreadable, gettext_noop

SEPARATORS = ",;\t|"
HEADER_WITHIN_LINES = 20
LONGEST_ROW = 4 << 20

# The limit is the process's, and its default is below the length of a message.
csv.field_size_limit(max(csv.field_size_limit(), LONGEST_ROW))


@dataclass(frozen=True)
class Header:
    line: int
    separator: str
    names: list[str]


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[:4000]], delimiter=separator, skipinitialspace=True), [])


def find_header(head: str) -> Header | None:
    for number, line in enumerate(head.split("\n")[:HEADER_WITHIN_LINES], 1):
        for separator in SEPARATORS:
            names = _cells(line, separator)
            # A row of a Markdown table starts with its separator.
            if is_message(with_standard_names(dict.fromkeys(names, ""))) and not line.startswith("|"):
                return Header(number, separator, names)
    return None


def looks_like_table(head: str) -> bool:
    """Short labels above rows of as many cells: a table, though not one of messages."""
    rows = [line for line in head.split("\n")[:HEADER_WITHIN_LINES] if line.strip()]
    for separator in ",;\t":
        cells = [_cells(row, separator) for row in rows]
        if len(rows) < 2 or separator + " " in rows[0] or len(cells[0]) < 2:
            continue
        if all(0 < len(name) < 30 for name in cells[0]) and all(len(row) == len(cells[0]) for row in cells[:5]):
            return True
    return False


def no_header() -> Unknown:
    return Unknown(
        gettext_noop(
            "This looks like a table, but no header names a “role” (or “speaker”) and a “text” column. "
            "Add them, or set the “format” option to document."
        )
    )


def read(source: Source, options: Options, clock: Clock) -> Iterator[Item]:
    with source.text() as text:
        header = find_header("".join(islice(lines(text, LONGEST_ROW), HEADER_WITHIN_LINES)))
    if header is None:
        raise no_header()
    return Transcript(lambda: _rows(source, header), options, clock).lines()


class _Lines:
    """Feeds the CSV parser, and knows whether the file ended inside a row."""

    def __init__(self, text_lines: Iterator[str]) -> None:
        self._lines = text_lines
        self.ended = False
        self.row_size = 0
        self.last = ""

    def __iter__(self) -> Iterator[str]:
        for self.last in self._lines:  # noqa: B020
            self.row_size += len(self.last)
            if self.row_size >= LONGEST_ROW:
                raise csv.Error
            yield self.last
        self.ended = True


def _rows(source: Source, header: Header) -> Iterator[Row | Skipped]:
    width = len(header.names)
    while width and not header.names[width - 1].strip():
        width -= 1
    with source.text() as text:
        feed = _Lines(islice(lines(text, LONGEST_ROW), header.line, None))
        # Strict, or an unclosed quote would put the next rows, whoever said them, into this row's text.
        reader = csv.reader(feed, delimiter=header.separator, skipinitialspace=True, strict=True)
        line = header.line + 1
        try:
            for cells in reader:
                filled = any(cell.strip() for cell in cells) and cells != ["```"]
                if filled and len(cells) < width and not feed.last.endswith("\n"):
                    raise _cut_off(line)
                if any(cell.strip() for cell in cells[len(header.names) :]):
                    raise Unreadable(
                        gettext_noop("Line %(line)s has more cells than the header. Put quotes around its text."),
                        line=line,
                    )
                # Files joined end to end repeat their header.
                if filled and cells != header.names:
                    yield Row(with_standard_names(dict(zip(header.names, cells, strict=False))), line)
                feed.row_size, line = 0, header.line + reader.line_num + 1
        except csv.Error:
            if feed.ended:
                raise _cut_off(line) from None
            message = gettext_noop("The row at line %(line)s is damaged: a quote is missing or misplaced.")
            raise Unreadable(message, line=line) from None


def _cut_off(line: int) -> Unreadable:
    return Unreadable(gettext_noop("The file is cut off: the row at line %(line)s is unfinished."), line=line)
