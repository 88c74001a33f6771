"""The pairs of a fact and a line, as LABELS.md has them."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from companions.language.facts.phrasing import plain_sentence
from companions.language.reader.heads import Mark
from companions.language.reader.passages import Turn
from training.reader.examples import Example, Label, real_chat, real_examples, real_line

HERE = Path(__file__).parent
_ENDABLE = ("home", "job", "employer", "team", "school", "studies", "does", "plays", "learning", "project", "owns")
_ENDABLE += ("car", "uses", "diet", "likes", "lives_with", "health")


class Pair(NamedTuple):
    fact: str
    line: Example
    bearing: str


class WrittenLine(NamedTuple):
    line: Example
    pairs: list[Pair]
    """One for each of the person's facts."""

    @property
    def line_ends_something(self) -> bool:
        return any(pair.bearing == "ends" for pair in self.pairs)


def written_lines() -> Iterator[WrittenLine]:
    for path in sorted((HERE / "written").glob("*.txt")):
        for person in path.read_text(encoding="utf-8").strip().split("\n\n"):
            facts = dict(re.findall(r"^(\d+) (.*)", person, re.MULTILINE))
            for earlier, text, rows in re.findall(r"^((?:[<:] .*\n)*)> (.*)((?:\n +\S.*)*)", person, re.MULTILINE):
                before = tuple(Turn(row[2:], row[0] == ":") for row in earlier.splitlines())
                line = Example(text, before, (), path.stem[:2], "bearings", person)
                labelled = {n: row.split()[0] for row in rows.splitlines()[1:] for n in row.split()[1:]}
                if not labelled.keys() <= facts.keys():
                    raise ValueError(f"no such fact: {text}")
                yield WrittenLine(line, [Pair(fact, line, labelled.get(n, "")) for n, fact in facts.items()])


def real_pairs() -> Iterator[Pair]:
    conversations = real_chat()
    claims = {(one.text, label.value): label for one in real_examples(conversations) for label in one.labels}
    for row in (HERE / "chitchat.txt").read_text().splitlines():
        name, number, span, other, other_number, bearing = row.split()
        text = conversations[name][int(number)]["text"]
        start, end = map(int, span.split("-"))
        fact = _sentence(text, claims[text, (start, end)], "en")
        yield Pair(fact, real_line(conversations[other], int(other_number)), bearing.strip("-"))


def implied_pairs(example: Example) -> Iterator[Pair]:
    """A line shows each claim that is labelled in it, and ends what it is labelled as ending."""
    for label in example.labels:
        is_plain = label.relation in _ENDABLE and not label.of and label.flags.isdisjoint(("past", "planned"))
        if is_plain and (fact := _sentence(example.text, label, example.language)):
            yield Pair(fact, example, "ends" if "ended" in label.flags else "shows")


def _sentence(text: str, label: Label, language: str) -> str:
    relation = "likes" if label.relation == "favourite" else label.relation
    return plain_sentence(Mark(text[slice(*label.value)], relation, label.flags & {"not"}, language=language))
