"""Makes new lines of labelled ones. Written examples say one thing, and people run several together."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from training.reader.examples import Example, Label, Span

CHATTER = ("real", "friends", "lives", "chat", "asides", "empty")
WORDS = range(3, 15)
SPLICED, SPLICED_IF_EMPTY, SPLICED_IF_REAL = 0.55, 0.3, 0.25
WITH_A_CLAIM = 0.2
JOINTS = (" ", " ", " ", ", ", ", ", ". ", ". ", "! ", "\n")
OWN_JOINTS = {
    "en": (" and ", " but ", " so ", " lol ", " cause ", " anyway "),
    "es": (" y ", " pero ", " asi que ", " jaja ", " porque ", " y nada "),
    "fr": (" et ", " mais ", " donc ", " mdr ", " parce que ", " bref "),
}
_EXPLAINS_ITSELF = 8


class Splicer:
    def __init__(self, examples: Sequence[Example], chatter: Sequence[Example]) -> None:
        self._values: dict[tuple[str, str], list[str]] = defaultdict(list)
        for one in examples:
            for label in one.labels:
                self._values[one.language, label.relation].append(one.text[slice(*label.value)])
        self._chatter: dict[tuple[str, bool], list[Example]] = defaultdict(list)
        for one in chatter:
            if len(one.text.split()) in WORDS and _stands_alone(one):
                self._chatter[one.language, bool(one.labels)].append(one)

    def swapped(self, example: Example, chance: random.Random) -> Example:
        """With one value replaced by another of its kind, so that the words around it count too."""
        if not example.labels:
            return example
        label = chance.choice(example.labels)
        (start, end), value = label.value, chance.choice(self._values[example.language, label.relation])
        labels = tuple(_moved(one, len(value) - (end - start), end) for one in example.labels)
        return replace(example, text=example.text[:start] + value + example.text[end:], labels=labels)

    def varied(self, example: Example, chance: random.Random) -> Example:
        """An answer stays next to its question. Any other line may get other lines before it too."""
        share = SPLICED_IF_REAL if example.source in ("real", "picked") else SPLICED
        if chance.random() > (share if example.labels else min(share, SPLICED_IF_EMPTY)):
            return example
        first, last = (chance.choice(self._chatter[example.language, chance.random() < WITH_A_CLAIM]) for _ in "ab")
        is_long = len(example.text.split()) >= _EXPLAINS_ITSELF
        is_free = _stands_alone(example) and bool(example.labels or is_long)
        before, after = chance.choice([(True, False), (False, True), (True, True)]) if is_free or is_long else (0, 1)
        spliced = _joined(first, example, chance) if before else example
        spliced = _joined(spliced, last, chance) if after else spliced
        return replace(example, text=spliced.text, labels=spliced.labels, before=(first if is_free else example).before)


def _stands_alone(example: Example) -> bool:
    return all(label.clause and not (label.of and label.of[0]) for label in example.labels)


def _joined(first: Example, second: Example, chance: random.Random) -> Example:
    joint = chance.choice(JOINTS + OWN_JOINTS[first.language])
    start = first.text + " " if first.text[-1:] in "?!" else first.text.removesuffix(".") + joint
    moved = (_moved(label, len(start)) for label in second.labels)
    return replace(first, text=start + second.text, labels=(*first.labels, *moved))


def _moved(label: Label, by: int, from_place: int = 0) -> Label:
    def later(span: Span) -> Span:
        return span[0] + by * (span[0] >= from_place), span[1] + by * (span[1] >= from_place)

    of = (0, later(label.of[1])) if label.of and not label.of[0] else label.of
    return label._replace(value=later(label.value), clause=label.clause and later(label.clause), of=of)
