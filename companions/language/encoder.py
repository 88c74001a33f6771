"""Sentence vectors: texts that mean the same, in any language, point the same way."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from companions.language.neural.registry import Registry, State
from companions.language.neural.store import BASE_MODEL
from companions.language.neural.transformer import Transformer

DEFAULT_ENCODER = BASE_MODEL


class Encoder:
    def __init__(self, name: str, folder: Path) -> None:
        self._transformer = Transformer(folder)
        self.name = name
        self.dimensions = self._transformer.dimensions

    def encode(self, texts: Sequence[str], *, max_tokens: int | None = None) -> np.ndarray:
        """One float32 row of unit length for each text. Only a text's start is read: 128 tokens by default."""
        model, tokenizer = self._transformer, self._transformer.tokenizer
        room = min(max_tokens or model.max_tokens, model.max_tokens) - 2
        inputs = [[tokenizer.first, *model.ids(text, room), tokenizer.last] for text in texts]
        vectors = np.empty((len(inputs), self.dimensions), np.float32)
        for positions, states in model.states(inputs):
            for position, own in zip(positions, states, strict=True):
                vectors[position] = own[0] if model.first_token_pooling else own[: len(inputs[position])].mean(axis=0)
        return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)


_encoders = Registry(Encoder)


def get_encoder(source: str = DEFAULT_ENCODER) -> Encoder | None:
    """The encoder at a hub name or in a folder; None if it is turned off or cannot be had. May wait for a download."""
    return _encoders.get(source)


def peek_encoder(source: str = DEFAULT_ENCODER) -> Encoder | None:
    """Like `get_encoder`, for requests: None while it is still to be downloaded or converted."""
    return _encoders.peek(source)


def encoder_state(source: str = DEFAULT_ENCODER) -> State:
    return _encoders.state(source)
