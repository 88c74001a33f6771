"""Text and Markdown, cut into fragments that are found by their words and are never evidence."""

import re
from collections.abc import Iterable, Iterator

from companions.conversations.content_ids import ContentIds

from .archive import Source
from .dates import Clock
from .decoding import lines
from .items import Item, Line, Options, Pause, Thread, stable_id

SHORTEST = 200
LONGEST = 1500

_HEADING = re.compile(r"#{1,6} ")


def read(source: Source, options: Options, clock: Clock) -> Iterator[Item]:
    ids, thread = ContentIds(), None
    with source.text() as text:
        for fragment in _fragments(lines(text, 1 << 16)):
            if not fragment:
                yield Pause()
                continue
            # Known by its first line and not by its name, which a copy or an upload through the API loses.
            first = fragment.partition("\n")[0]
            title = first.lstrip("# ").strip() if _HEADING.match(first) else source.name.rpartition("/")[2]
            thread = thread or Thread(f"document-{stable_id(first)}", title)
            line_id = ids.next(thread.id, fragment)
            yield Line(thread=thread, id=line_id, role="user", text=fragment, at=None, kind="document")


def fragments(text_lines: Iterable[str]) -> Iterator[str]:
    """Paragraphs, a short one joined to the next, so that an edit changes only the fragments around it."""
    return filter(None, _fragments(text_lines))


def _fragments(text_lines: Iterable[str]) -> Iterator[str]:
    held, has_body = "", False
    for line in text_lines:
        is_heading = bool(_HEADING.match(line))
        if (is_heading and has_body) or (not line.strip() and len(held) >= SHORTEST):
            yield held.strip()
            held, has_body = "", False
        held += line
        has_body = has_body or not (is_heading or line.isspace())
        start = 0
        while len(held) - start > LONGEST:
            end = _cut(held, start)
            yield held[start:end].strip()
            start = end
        held = held[start:]
    yield held.strip()


def _cut(text: str, start: int) -> int:
    for boundary in ("\n", ". ", "。", " "):
        if (found := text.rfind(boundary, start + SHORTEST, start + LONGEST)) >= 0:
            return found + len(boundary)
    return start + LONGEST
