"""The labelled lines: real chat, which the labels only point into, and scenes written for this project."""

import json
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

from companions.language.reader.labels import FLAGS, LEADS, RELATIONS
from companions.language.reader.passages import Turn

HERE = Path(__file__).parent
HELD_OUT = 12
"""One person in so many is kept for scoring."""

_WORDING = re.compile(r"(?:\[([^\]]*)\] ?)?([^{}]*)\{([^{}]+)\}([^{}]*)")

Span = tuple[int, int]


class Label(NamedTuple):
    relation: str
    flags: frozenset[str]
    value: Span
    clause: Span | None
    lead: str
    of: tuple[int, Span] | None
    """How many lines back, and where in that line."""


@dataclass(frozen=True)
class Example:
    text: str
    before: tuple[Turn, ...]
    labels: tuple[Label, ...]
    language: str
    source: str
    person: str

    @property
    def held_out(self) -> bool:
        return zlib.crc32(self.person.encode()) % HELD_OUT == 0

    @property
    def tells_a_change(self) -> bool:
        return any(label.flags & {"ended", "new"} for label in self.labels)


@cache
def real_chat() -> dict[str, list[dict[str, str]]]:
    """The lines of each conversation, each with its `text` and `sender`."""
    conversations = json.loads((files("chitchat_dataset") / "dataset.json").read_text(encoding="utf-8"))
    return {name: [line for turn in one["messages"] for line in turn] for name, one in conversations.items()}


def all_examples() -> list[Example]:
    return [*real_examples(real_chat()), *written_examples()]


def real_line(lines: Sequence[Mapping[str, str]], number: int) -> Example:
    sender = lines[number]["sender"]
    before = tuple(Turn(line["text"], line["sender"] == sender) for line in lines[max(0, number - 3) : number])
    return Example(lines[number]["text"], before, (), "en", "real", sender)


def real_examples(conversations: Mapping[str, Any]) -> Iterator[Example]:
    for path in sorted((HERE / "chitchat").glob("*.txt")):
        yield from _pointed_at(path, conversations)


def _pointed_at(path: Path, conversations: Mapping[str, Any]) -> Iterator[Example]:
    """A file has a block for each conversation: its id and the lines that were read, then their labels."""
    for block in path.read_text().strip().split("\n\n"):
        head, *rows = block.splitlines()
        name, *runs = head.split()
        lines = conversations[name]
        labels: dict[int, list[Label]] = {}
        for row in rows:
            number, _, label = row.partition(" ")
            labels.setdefault(int(number), []).append(_pointing_label(label))
        for number in (number for run in runs for number in range(*_span(run))):
            yield replace(real_line(lines, number), labels=tuple(labels.get(number, ())), source=path.stem)


def written_examples() -> Iterator[Example]:
    """A file's name is its language, its kind and a number. Each scene is another person."""
    for path in sorted((HERE / "written").glob("*.txt")):
        language, kind = path.stem.split("-")[:2]
        for scene in path.read_text(encoding="utf-8").strip().split("\n\n"):
            before: list[Turn] = []
            in_role = False
            for line, rows in re.findall(r"^([<>] .*)((?:\n +\S.*)*)", scene, re.MULTILINE):
                text = line[2:].replace("\\n", "\n")
                if line[0] == ">":
                    labels = tuple(quoting_label(row, text, before) for row in rows.splitlines()[1:])
                    # Lines in a role read like any other, and would teach it to doubt plain statements.
                    if labels or not in_role:
                        yield Example(text, tuple(before[-3:]), labels, language, kind, scene)
                    in_role |= any(label.relation == "ask_story" for label in labels)
                before.append(Turn(text, line[0] == ">"))


def quoting_label(row: str, text: str, before: Sequence[Turn]) -> Label:
    """A label as LABELS.md has it."""
    head, wording, of = (field.strip() for field in [*row.replace("\\n", "\n").split("|"), ""][:3])
    relation, *flags = head.split()
    parts = _WORDING.fullmatch(wording)
    if not parts or relation not in RELATIONS or set(flags) - set(FLAGS) or (parts[1] or "") not in LEADS:
        raise ValueError(f"not a label: {row}")
    lead, opening, value, closing = parts.groups("")
    clause = _find(opening + value + closing, text)
    if not clause:
        raise ValueError(f"not in its line: {row}")
    lines = [text, *(turn.text for turn in reversed(before))]
    about = next(((back, span) for back, line in enumerate(lines) if of and (span := _find(of, line))), None)
    value_span = clause[0] + len(opening), clause[1] - len(closing)
    return Label(relation, frozenset(flags), value_span, clause if lead or opening or closing else None, lead, about)


def _find(words: str, text: str) -> Span | None:
    found = re.search(rf"(?<!\w){re.escape(words)}(?!\w)", text) or re.search(re.escape(words), text)
    return found.span() if found else None


def _pointing_label(row: str) -> Label:
    """`relation flags|value|clause|lead|lines back:of`, with spans of characters in place of words."""
    head, value, clause, lead, of = row.split("|")
    relation, *flags = head.split()
    back, _, about = of.partition(":")
    whom = (int(back), _span(about)) if of else None
    return Label(relation, frozenset(flags), _span(value), _span(clause) if clause else None, lead, whom)


def _span(text: str) -> Span:
    start, end = text.split("-")
    return int(start), int(end)
