"""An example as the reader meets it, with what it should answer, and typed in a few different ways."""

import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from companions.language.reader.labels import FLAGS, LEADS, RELATIONS
from companions.language.reader.passages import Passage, passages
from companions.language.terms import fold
from training.reader.examples import Example, Span


class Target(NamedTuple):
    value: Span
    """Its first and last word."""
    relation: int
    flags: list[float]
    lead: int
    pointers: tuple[int, ...]


class Sample(NamedTuple):
    words: list[str]
    first: int
    tags: list[int]
    targets: list[Target]


def samples(example: Example, chance: random.Random) -> Iterator[Sample]:
    # A line that explains itself is often shown alone, which halves its cost.
    needs_earlier = any(not label.clause or (label.of and label.of[0]) for label in example.labels)
    needs_earlier |= not example.labels and len(example.text.split()) < 6 and chance.random() < 0.6
    before = example.before if needs_earlier or chance.random() < 0.4 else ()
    for passage in passages(example.text, before):
        tags = [-100] * passage.first + [0] * (len(passage.words) - passage.first)
        targets = list(_targets(example, passage))
        for first, last in (target.value for target in targets):
            tags[first : last + 1] = [1] + [2] * (last - first)
        yield Sample(retyped(passage.texts, example.language, chance), passage.first, tags, targets)


def retyped(words: Sequence[str], language: str, chance: random.Random) -> list[str]:
    typing = chance.choices([str, str.lower, fold], [6, 2, 1 if language == "en" else 2])[0]
    return [_mistyped(typing(word), chance) for word in words]


def _targets(example: Example, passage: Passage) -> Iterator[Target]:
    lines = [example.text, *(turn.text for turn in reversed(example.before))]
    for label in example.labels:
        if value := _words_in(passage, example.text, label.value, passage.first):
            clause = label.clause and _words_in(passage, example.text, label.clause, passage.first)
            of = label.of and _words_in(passage, lines[label.of[0]], label.of[1], 1)
            yield Target(
                value,
                RELATIONS.index(label.relation),
                [float(flag in label.flags) for flag in FLAGS],
                LEADS.index(label.lead) if clause else -100,
                (*(clause or (0, 0)), *(of or (0, 0))),
            )


def _words_in(passage: Passage, line: str, span: Span, first: int) -> Span | None:
    inside = [
        position
        for position, word in enumerate(passage.words)
        if position >= first and word.source is line and word.start < span[1] and span[0] < word.end
    ]
    return (inside[0], inside[-1]) if inside else None


def _mistyped(word: str, chance: random.Random) -> str:
    if len(word) < 5 or chance.random() > 0.02:
        return word
    at = chance.randrange(1, len(word) - 1)
    return word[:at] + chance.choice(["", word[at] * 2]) + word[at + 1 :]
