"""Samples as tensors, in batches of like lengths so that little is padding."""

import random
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from companions.language.neural.tokens import SentencePiece
from companions.language.reader.heads import POINTERS
from companions.language.reader.inputs import Pieces, pieces, word_features
from companions.language.reader.labels import FLAGS
from training.reader.targets import UNLABELLED, Sample

_SORTED_TOGETHER = 12
"""Batches' worth of samples."""


class Batch(NamedTuple):
    ids: Tensor
    starts: Tensor
    features: Tensor
    real: Tensor
    """For each word, that it is no padding."""
    read: Tensor
    """For each word, that claims are looked for in it."""
    tags: Tensor
    doings: Tensor
    news: Tensor
    bearings: Tensor
    values: Tensor
    """For each labelled claim, its passage's row and its first and last word. The rest have a row for each too."""
    relations: Tensor
    flags: Tensor
    leads: Tensor
    pointers: Tensor


class Batches:
    """Without end. `draw` gives the samples of one line that it picks by chance."""

    def __init__(self, draw: Callable[[random.Random], Iterator[Sample]], base: Path, size: int) -> None:
        self._draw, self._size = draw, size
        self._tokenizer = SentencePiece(base / "sentencepiece.bpe.model")

    def __iter__(self) -> Iterator[Batch]:
        chance = random.Random(0)
        while True:
            drawn = [sample for _ in range(self._size * _SORTED_TOGETHER // 32) for sample in self._draw(chance)]
            yield from self._sorted(drawn, chance)

    def _sorted(self, samples: Sequence[Sample], chance: random.Random) -> Iterator[Batch]:
        inputs = [(sample, pieces(sample.words, self._tokenizer)) for sample in samples]
        groups: list[list[tuple[Sample, Pieces]]] = [[]]
        for one in sorted(inputs, key=lambda one: len(one[1].ids) + 6 * chance.random()):
            if (len(groups[-1]) + 1) * (len(one[1].ids) + 3) > self._size:
                groups.append([])
            groups[-1].append(one)
        chance.shuffle(groups)
        return map(_batch, groups)


def _batch(group: Sequence[tuple[Sample, Pieces]]) -> Batch:
    samples = [sample for sample, _ in group]
    owned = [(row, target) for row, sample in enumerate(samples) for target in sample.targets]
    features = [[_features(word, n >= one.first) for n, word in enumerate(one.words)] for one in samples]
    return Batch(
        ids=_padded([one.ids for _, one in group], -1),
        starts=_padded([one.starts for _, one in group], 0),
        features=_padded(features, 0),
        real=_padded([[1] * len(one.words) for one in samples], 0).bool(),
        read=_padded([[n >= one.first for n in range(len(one.words))] for one in samples], 0).bool(),
        tags=_padded([one.tags or [UNLABELLED] * len(one.words) for one in samples], UNLABELLED),
        doings=_padded([one.doings or [UNLABELLED] * len(one.words) for one in samples], UNLABELLED),
        news=torch.tensor([float(one.news) for one in samples]),
        bearings=torch.tensor([one.bearing for one in samples]),
        values=torch.tensor([(row, *target.value) for row, target in owned], dtype=torch.long).view(-1, 3),
        relations=torch.tensor([target.relation for _, target in owned], dtype=torch.long),
        flags=torch.tensor([target.flags for _, target in owned]).view(-1, len(FLAGS)),
        leads=torch.tensor([target.lead for _, target in owned], dtype=torch.long),
        pointers=torch.tensor([target.pointers for _, target in owned], dtype=torch.long).view(-1, POINTERS),
    )


@cache
def _features(word: str, is_read: bool) -> list[int]:
    return word_features([word], 0 if is_read else 1)[0]


def _padded(rows: Sequence[Sequence], value: int) -> Tensor:
    array = np.full((len(rows), max(map(len, rows)), *np.shape(rows[0][0])), value)
    for place, row in zip(array, rows, strict=True):
        place[: len(row)] = row
    return torch.from_numpy(array)
