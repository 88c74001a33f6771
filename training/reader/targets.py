"""An example as the reader meets it, with what it should answer, and typed in a few different ways."""

import random
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from companions.language.reader.labels import BEARINGS, DOINGS, FLAGS, LEADS, RELATIONS
from companions.language.reader.passages import Passage, passages
from companions.language.terms import fold
from training.reader.examples import Example, Span

UNLABELLED = -100
"""What PyTorch leaves out of a loss."""


class Target(NamedTuple):
    value: Span
    """Its first and last word."""
    relation: int
    flags: list[float]
    lead: int
    pointers: tuple[int, ...]


class Sample(NamedTuple):
    """Most are labelled for one task only."""

    words: list[str]
    first: int
    tags: list[int] | None = None
    targets: Sequence[Target] = ()
    doings: list[int] | None = None
    news: int = UNLABELLED
    bearing: int = UNLABELLED


def claim_samples(example: Example, chance: random.Random) -> Iterator[Sample]:
    for passage in _passages(example, chance):
        tags = [UNLABELLED] * passage.first + [0] * (len(passage.words) - passage.first)
        targets = list(_targets(example, passage))
        for first, last in (target.value for target in targets):
            tags[first : last + 1] = [1] + [2] * (last - first)
        news = any(target.flags[FLAGS.index("ended")] or target.flags[FLAGS.index("new")] for target in targets)
        yield _shown(passage, example, chance)._replace(tags=tags, targets=targets, news=news)


def doing_samples(example: Example, chance: random.Random) -> Iterator[Sample]:
    for passage in passages(example.text):
        doings = [UNLABELLED] * passage.first + [0] * (len(passage.words) - passage.first)
        for label in example.labels:
            if value := _words_in(passage, example.text, label.value, passage.first):
                doings[value[0] : value[1] + 1] = [1 + DOINGS.index(label.relation)] * (1 + value[1] - value[0])
        yield _shown(passage, example, chance)._replace(doings=doings)


def news_samples(example: Example, ends_something: bool, chance: random.Random) -> Iterator[Sample]:
    for passage in _if_only_one(example):
        yield _shown(passage, example, chance)._replace(news=ends_something or example.tells_a_change)


def pair_samples(fact: str, line: Example, bearing: str, chance: random.Random) -> Iterator[Sample]:
    for passage in _if_only_one(line):
        yield _shown(passage.beside(fact), line, chance)._replace(bearing=BEARINGS.index(bearing))


def _passages(example: Example, chance: random.Random) -> Iterator[Passage]:
    # A line that explains itself is often shown alone, as the first of a sitting is.
    needs_earlier = any(not label.clause or (label.of and label.of[0]) for label in example.labels)
    needs_earlier |= not example.labels and len(example.text.split()) < 6 and chance.random() < 0.6
    return passages(example.text, example.before if needs_earlier or chance.random() < 0.6 else ())


def _if_only_one(example: Example) -> list[Passage]:
    """A label on a whole line does not say which of several passages it is for."""
    found = list(islice(passages(example.text, example.before), 2))
    return found if len(found) == 1 else []


def _shown(passage: Passage, example: Example, chance: random.Random) -> Sample:
    typing = chance.choices([str, str.lower, fold], [6, 2, 1 if example.language == "en" else 2])[0]
    return Sample([_mistyped(typing(word), chance) for word in passage.texts], passage.first)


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
                LEADS.index(label.lead) if clause else UNLABELLED,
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
