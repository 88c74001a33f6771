"""The networks in PyTorch, for training only. companions/language/reader/ runs the same arithmetic without it."""

import json
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from companions.language.reader.inputs import WORD_BUCKETS, WORD_FEATURES
from companions.language.reader.networks import WORD_REACHES
from training.reader.batches import Batch

LAYERS, FROZEN_LAYERS = 9, 3
"""Of the base model's twelve. The top ones mostly serve to sum up a sentence."""


class TunedEncoder(nn.Module):
    """The base model under its own names, so that what was tuned can be laid over it."""

    def __init__(self, base: Path) -> None:
        super().__init__()
        self.config = json.loads((base / "config.json").read_text())
        self.width = self.config["hidden_size"]
        self.weights = {name: value.float() for name, value in load_file(base / "model.safetensors").items()}
        upper = tuple(f"encoder.layer.{n}." for n in range(FROZEN_LAYERS, LAYERS))
        tuned = {name: nn.Parameter(value) for name, value in self.weights.items() if name.startswith(upper)}
        self.weights |= tuned
        self.tuned = nn.ParameterList(tuned.values())

    def exported(self) -> dict[str, Tensor]:
        return {name: value for name, value in self.weights.items() if value.requires_grad}

    def forward(self, batch: Batch) -> Tensor:
        states = self.weights["embeddings.word_embeddings.weight"][batch.ids]
        states = states + self.weights["embeddings.position_embeddings.weight"][: batch.ids.shape[1]]
        states = self._norm("embeddings", states + self.weights["embeddings.token_type_embeddings.weight"][0])
        real = (batch.ids >= 0)[:, None, None]
        for number in range(LAYERS):
            states = self._layer(f"encoder.layer.{number}", states, real)
        return states.gather(1, batch.starts[..., None].expand(-1, -1, self.width))

    def _layer(self, name: str, states: Tensor, real: Tensor) -> Tensor:
        shape = (*states.shape[:2], self.config["num_attention_heads"], -1)
        parts = (self._linear(f"{name}.attention.self.{part}", states) for part in ("query", "key", "value"))
        query, key, value = (part.view(shape).transpose(1, 2) for part in parts)
        attended = functional.scaled_dot_product_attention(query, key, value, real)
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

    def __init__(self) -> None:
        super().__init__()
        self.buckets = nn.Embedding(WORD_BUCKETS, 48)
        nn.init.normal_(self.buckets.weight, std=0.1)
        self.entry = nn.Linear(48 * WORD_FEATURES, self.width)
        self.layers = nn.ModuleList(nn.Linear(3 * self.width, self.width) for _ in WORD_REACHES)

    def exported(self) -> dict[str, Tensor]:
        return dict(self.state_dict())

    def forward(self, batch: Batch) -> Tensor:
        # Hiding features teaches it to read a value that it has never seen.
        shown = torch.rand(*batch.features.shape, 1) > 0.15 * self.training
        states = self.entry((self.buckets(batch.features) * shown).flatten(2))
        for layer, reach in zip(self.layers, WORD_REACHES, strict=True):
            around = functional.layer_norm(states, (self.width,)) * batch.real[..., None]
            around = functional.pad(around, (0, 0, reach, reach))
            seen = torch.cat([around[:, : -2 * reach], around[:, reach:-reach], around[:, 2 * reach :]], dim=2)
            states = states + functional.dropout(layer(seen).relu(), 0.15, self.training)
        return functional.layer_norm(states, (self.width,))
