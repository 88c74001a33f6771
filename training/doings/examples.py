"""The lines in which doings are labelled, as LABELS.md has them."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from training.reader.examples import is_held_out, real_chat

LINES = Path(__file__).parent / "lines"


class Example(NamedTuple):
    parts: tuple[tuple[str, str], ...]
    """The line's stretches, each with its kind of doing, or with "" if it is none."""
    language: str
    source: str
    person: str

    @property
    def text(self) -> str:
        return "".join(words for _, words in self.parts)

    @property
    def held_out(self) -> bool:
        return is_held_out(self.person)


def written_examples() -> Iterator[Example]:
    for path in sorted(LINES.glob("??-*.txt")):
        for row in path.read_text(encoding="utf-8").splitlines():
            found = re.findall(r"\{(\w+):([^{}]+)\}|([^{}]+)", row)
            yield Example(tuple((kind, value or other) for kind, value, other in found), path.stem[:2], "written", row)


def real_examples() -> Iterator[Example]:
    conversations = real_chat()
    for row in (LINES / "chitchat.txt").read_text().splitlines():
        name, number, *labels = row.split()
        line, parts, reached = conversations[name][int(number)], [], 0
        for kind, start, end in (re.split("[:-]", label) for label in labels):
            parts += [("", line["text"][reached : int(start)]), (kind, line["text"][int(start) : int(end)])]
            reached = int(end)
        yield Example((*parts, ("", line["text"][reached:])), "en", "real chat", line["sender"])
