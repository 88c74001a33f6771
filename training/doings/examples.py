"""The lines in which doings are labelled, as LABELS.md has them. A label's relation is the kind of doing."""

import re
from collections.abc import Iterator
from pathlib import Path

from training.reader.examples import Example, Label, real_chat

LINES = Path(__file__).parent / "lines"


def all_examples() -> list[Example]:
    return [*_real_examples(), *_written_examples()]


def _written_examples() -> Iterator[Example]:
    for path in sorted(LINES.glob("??-*.txt")):
        for row in path.read_text(encoding="utf-8").splitlines():
            text, labels = "", []
            for kind, value, other in re.findall(r"\{(\w+):([^{}]+)\}|([^{}]+)", row):
                labels += [_label(kind, len(text), len(text) + len(value))] if kind else []
                text += value or other
            yield Example(text, (), tuple(labels), path.stem[:2], "written", row)


def _real_examples() -> Iterator[Example]:
    conversations = real_chat()
    for row in (LINES / "chitchat.txt").read_text().splitlines():
        name, number, *spans = row.split()
        line, parts = conversations[name][int(number)], (re.split("[:-]", span) for span in spans)
        labels = tuple(_label(kind, int(start), int(end)) for kind, start, end in parts)
        yield Example(line["text"], (), labels, "en", "real", line["sender"])


def _label(kind: str, start: int, end: int) -> Label:
    return Label(kind, frozenset(), (start, end), (start, end), "", None)
