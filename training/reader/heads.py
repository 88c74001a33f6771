"""What is read off a network's states, in PyTorch."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from companions.language.reader.heads import CHOICES, FARTHEST, POINTERS
from companions.language.reader.labels import BEARINGS, DOINGS
from training.reader.batches import Batch


class Claims(NamedTuple):
    """Logits for each value."""

    relations: Tensor
    flags: Tensor
    leads: Tensor
    pointers: Tensor


class Heads(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.tags = nn.Linear(width, 3)
        self.doings = nn.Linear(width, 1 + len(DOINGS))
        self.news = nn.Linear(width, 1)
        self.bearings = nn.Linear(width, len(BEARINGS))
        self.claim = nn.Linear(4 * width, 384)
        self.choices = nn.Linear(384, sum(CHOICES))
        self.queries = nn.Linear(384, POINTERS * 48)
        self.keys = nn.Linear(width, POINTERS * 48)
        self.distances = nn.Parameter(torch.zeros(POINTERS, 2 * FARTHEST + 2))

    def loss(self, batch: Batch, states: Tensor) -> Tensor:
        """Summed over the batch."""
        claims, news = self._claims(batch, states), self.news(states)[..., 0].masked_fill(~batch.read, -1e4).amax(1)
        is_labelled = (batch.news >= 0).float()
        return (
            _entropy(self.tags(states), batch.tags)
            + _entropy(self.doings(states), batch.doings)
            + functional.binary_cross_entropy_with_logits(news, batch.news.clamp(0), is_labelled, reduction="sum")
            + 2 * _entropy(self.bearings(states[:, 0]), batch.bearings)
            + 1.5 * functional.cross_entropy(claims.relations, batch.relations, reduction="sum", label_smoothing=0.02)
            + 2 * functional.binary_cross_entropy_with_logits(claims.flags, batch.flags, reduction="sum")
            + 0.5 * _entropy(claims.leads, batch.leads)
            + 0.4 * _entropy(claims.pointers, batch.pointers)
        )

    def _claims(self, batch: Batch, states: Tensor) -> Claims:
        rows, first, last = batch.values[:, 0], batch.values[:, 1:2], batch.values[:, 2:]
        own, positions = states.index_select(0, rows), torch.arange(states.shape[1])[None]
        inside = ((positions >= first) & (positions <= last)).float()
        shares = torch.stack([positions == first, positions == last, inside / inside.sum(1, keepdim=True)], 1)
        claim = self.claim(torch.cat([(shares @ own).flatten(1), own[:, 0]], 1)).relu()

        queries = self.queries(claim).unflatten(1, (POINTERS, -1))
        keys = self.keys(own).unflatten(2, (POINTERS, -1))
        distances = (positions - positions.clamp(first, last)).clamp(-FARTHEST, FARTHEST) + FARTHEST
        distances[:, 0] = 2 * FARTHEST + 1
        pointing = torch.einsum("cwpd,cpd->cpw", keys, queries) / queries.shape[2] ** 0.5
        pointing = pointing + functional.embedding(distances, self.distances.T).transpose(1, 2)
        real, read = batch.real[rows], batch.read[rows]
        allowed = torch.stack([read & (positions <= first), read & (positions >= last), real, real], 1)
        pointing = pointing.masked_fill(~(allowed | (positions == 0)[:, None]), -1e4)
        return Claims(*self.choices(claim).split(CHOICES, 1), pointing)


def _entropy(logits: Tensor, wanted: Tensor) -> Tensor:
    return functional.cross_entropy(logits.flatten(0, -2), wanted.flatten(), reduction="sum")
