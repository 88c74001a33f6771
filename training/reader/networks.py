"""The reader in PyTorch, for training only. companions/language/reader/ runs the same arithmetic without it."""

import json
from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from companions.language.neural.tokens import SentencePiece
from companions.language.reader.heads import CHOICES, FARTHEST, POINTERS
from companions.language.reader.inputs import WORD_BUCKETS, WORD_FEATURES, pieces, word_features
from companions.language.reader.networks import WORD_REACHES
from training.reader.targets import Sample

LAYERS, FROZEN_LAYERS = 9, 3
"""Of the base model's twelve. The top ones mostly serve to sum up a sentence."""


def padded(rows: Sequence[Sequence], value: int = 0) -> Tensor:
    return pad_sequence([torch.tensor(row) for row in rows], batch_first=True, padding_value=value)


class TunedEncoder(nn.Module):
    """The base model under its own names, so that what was tuned can be laid over it."""

    def __init__(self, base: Path) -> None:
        super().__init__()
        self.config = json.loads((base / "config.json").read_text())
        self.width = self.config["hidden_size"]
        self.tokenizer = SentencePiece(base / "sentencepiece.bpe.model")
        self.weights = {name: value.float() for name, value in load_file(base / "model.safetensors").items()}
        upper = tuple(f"encoder.layer.{n}." for n in range(FROZEN_LAYERS, LAYERS))
        tuned = {name: nn.Parameter(value) for name, value in self.weights.items() if name.startswith(upper)}
        self.weights |= tuned
        self.tuned = nn.ParameterList(tuned.values())

    def exported(self) -> dict[str, Tensor]:
        return {name: value for name, value in self.weights.items() if value.requires_grad}

    def forward(self, samples: Sequence[Sample]) -> Tensor:
        inputs = [pieces(sample.words, self.tokenizer) for sample in samples]
        ids, starts = padded([one.ids for one in inputs], -1), padded([one.starts for one in inputs])
        states = self.weights["embeddings.word_embeddings.weight"][ids]
        states = states + self.weights["embeddings.position_embeddings.weight"][: ids.shape[1]]
        states = self._norm("embeddings", states + self.weights["embeddings.token_type_embeddings.weight"][0])
        for number in range(LAYERS):
            states = self._layer(f"encoder.layer.{number}", states, (ids >= 0)[:, None, None])
        return states.gather(1, starts[..., None].expand(-1, -1, self.width))

    def _layer(self, name: str, states: Tensor, real: Tensor) -> Tensor:
        shape = (*states.shape[:2], self.config["num_attention_heads"], -1)
        parts = (self._linear(f"{name}.attention.self.{part}", states) for part in ("query", "key", "value"))
        query, key, value = (part.view(shape).transpose(1, 2).float() for part in parts)
        # On a processor, PyTorch's fused attention is several times slower than this in 16 bits.
        with torch.autocast("cpu", enabled=False):
            scores = (query @ key.transpose(2, 3) / key.shape[3] ** 0.5).masked_fill(~real, -1e4)
            attended = scores.softmax(3) @ value
        attended = self._linear(f"{name}.attention.output.dense", attended.transpose(1, 2).flatten(2))
        states = self._norm(f"{name}.attention.output", states + self._dropout(attended))
        wide = functional.gelu(self._linear(f"{name}.intermediate.dense", states))
        return self._norm(f"{name}.output", states + self._dropout(self._linear(f"{name}.output.dense", wide)))

    def _dropout(self, states: Tensor) -> Tensor:
        # One mask for all the words of a line: drawing a number for each costs a tenth of the time.
        return states * functional.dropout(torch.ones_like(states[:, :1]), 0.1, self.training)

    def _linear(self, name: str, states: Tensor) -> Tensor:
        return functional.linear(states, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"])

    def _norm(self, name: str, states: Tensor) -> Tensor:
        scale, shift = self.weights[f"{name}.LayerNorm.weight"], self.weights[f"{name}.LayerNorm.bias"]
        return functional.layer_norm(states, (self.width,), scale, shift, self.config["layer_norm_eps"])


class WordNetwork(nn.Module):
    """Hashed words under a few convolutions. It needs no base model."""

    width = 112

    def __init__(self, buckets: int = WORD_BUCKETS) -> None:
        super().__init__()
        self.buckets = nn.Embedding(buckets, 48)
        nn.init.normal_(self.buckets.weight, std=0.1)
        self.entry = nn.Linear(48 * WORD_FEATURES, self.width)
        self.layers = nn.ModuleList(nn.Linear(3 * self.width, self.width) for _ in WORD_REACHES)

    def exported(self) -> dict[str, Tensor]:
        return dict(self.state_dict())

    def forward(self, samples: Sequence[Sample]) -> Tensor:
        features = padded([word_features(sample.words, sample.first) for sample in samples], -1)
        real = features[..., :1] >= 0
        # Hiding features teaches it to read a value that it has never seen.
        shown = torch.rand(*features.shape, 1) > 0.15 * self.training
        states = self.entry((self.buckets(features % self.buckets.num_embeddings) * shown).flatten(2))
        for layer, reach in zip(self.layers, WORD_REACHES, strict=True):
            around = functional.pad(functional.layer_norm(states, (self.width,)) * real, (0, 0, reach, reach))
            seen = torch.cat([around[:, : -2 * reach], around[:, reach:-reach], around[:, 2 * reach :]], dim=2)
            states = states + functional.dropout(layer(seen).relu(), 0.15, self.training)
        return functional.layer_norm(states, (self.width,))


class Heads(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.tags = nn.Linear(width, 3)
        self.claim = nn.Linear(4 * width, 384)
        self.choices = nn.Linear(384, sum(CHOICES))
        self.queries = nn.Linear(384, POINTERS * 48)
        self.keys = nn.Linear(width, POINTERS * 48)
        self.distances = nn.Parameter(torch.zeros(POINTERS, 2 * FARTHEST + 2))

    def loss(self, samples: Sequence[Sample], states: Tensor) -> tuple[Tensor, Tensor]:
        """The summed loss, and for each sample the highest odds that it gave any word of being a value."""
        tags, logits = padded([sample.tags for sample in samples], -100), self.tags(states)
        loss = functional.cross_entropy(logits.flatten(0, 1), tags.flatten(), reduction="sum")
        peaks = ((1 - logits.detach().softmax(-1)[..., 0]) * (tags >= 0)).amax(1)
        owned = [(row, target) for row, sample in enumerate(samples) for target in sample.targets]
        if not owned:
            return loss, peaks
        rows = torch.tensor([row for row, _ in owned])
        values, relations, flags, leads, pointers = (
            torch.tensor(column) for column in zip(*(target for _, target in owned), strict=True)
        )
        first, last, own = values[:, :1], values[:, 1:], states[rows]
        positions, claims = torch.arange(states.shape[1])[None], torch.arange(len(rows))
        inside = ((positions >= first) & (positions <= last))[..., None]
        seen = [own[claims, first[:, 0]], own[claims, last[:, 0]], (own * inside).sum(1) / inside.sum(1), own[:, 0]]
        claim = self.claim(functional.dropout(torch.cat(seen, 1), 0.1, self.training)).relu()
        choices = self.choices(claim).split(CHOICES, 1)
        loss = loss + 1.5 * functional.cross_entropy(choices[0], relations, reduction="sum", label_smoothing=0.02)
        loss = loss + 2 * functional.binary_cross_entropy_with_logits(choices[1], flags, reduction="sum")
        loss = loss + 0.5 * functional.cross_entropy(choices[2], leads, reduction="sum")

        queries = self.queries(claim).unflatten(1, (POINTERS, -1))
        keys = self.keys(own).unflatten(2, (POINTERS, -1))
        distances = (positions - positions.clamp(first, last)).clamp(-FARTHEST, FARTHEST) + FARTHEST
        distances[:, 0] = 2 * FARTHEST + 1
        pointing = torch.einsum("cwpd,cpd->cpw", keys, queries) / queries.shape[2] ** 0.5
        pointing = pointing + self.distances[:, distances].transpose(0, 1)
        real = positions < torch.tensor([len(sample.words) for sample in samples])[rows, None]
        read = tags[rows] >= 0
        allowed = torch.stack([read & (positions <= first), read & (positions >= last), real, real], 1)
        pointing = pointing.masked_fill(~(allowed | (positions == 0)[:, None]), -1e4)
        return loss + 0.4 * functional.cross_entropy(pointing.flatten(0, 1), pointers.flatten(), reduction="sum"), peaks
