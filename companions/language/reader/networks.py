"""The two networks that give each word a state: the base model as we tuned it, and a small one that needs no base."""

import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Protocol

import numpy as np

from companions.language.encoder import Encoder, encoder_state
from companions.language.neural.registry import Registry, State
from companions.language.neural.store import BASE_MODEL
from companions.language.neural.transformer import Transformer
from companions.language.neural.weights import Weights, is_base_model
from companions.language.reader.heads import Heads
from companions.language.reader.inputs import pieces, word_features
from companions.language.reader.passages import Passage

TUNED_WEIGHTS = Path(__file__).parent / "data" / "tuned.safetensors"
WORD_WEIGHTS = Path(__file__).parent / "data" / "words.safetensors"
WORD_REACHES = (1, 1, 2, 4, 1)
"""How far to each side each layer of the small network looks."""


class Network(Protocol):
    heads: Heads
    version: int
    """What a lower version has read is read again before it is compared."""
    sure: float
    """The confidence from which a claim makes a memory. `python -m training.reader.score` shows the trade-off."""

    def states(self, passages: Sequence[Passage]) -> list[np.ndarray]: ...


class TunedNetwork:
    version, sure = 7, 0.4

    def __init__(self, name: str, folder: Path) -> None:
        self._transformer = Transformer(folder)
        self.heads = Heads(Weights(TUNED_WEIGHTS))

    def states(self, passages: Sequence[Passage]) -> list[np.ndarray]:
        inputs = [pieces(passage.texts, self._transformer.tokenizer) for passage in passages]
        found: dict[int, np.ndarray] = {}
        for positions, states in self._transformer.states([one.ids for one in inputs]):
            found |= {position: own[inputs[position].starts] for position, own in zip(positions, states, strict=True)}
        return [found[position] for position in range(len(passages))]


class WordNetwork:
    version, sure = 3, 0.35

    def __init__(self, weights: Path = WORD_WEIGHTS) -> None:
        self._weights = dict(Weights(weights))
        self.heads = Heads(self._weights)

    def states(self, passages: Sequence[Passage]) -> list[np.ndarray]:
        return [self._states(passage) for passage in passages]

    def _states(self, passage: Passage) -> np.ndarray:
        buckets = self._weights["buckets.weight"]
        features = buckets[np.array(word_features(passage.texts, passage.first)) % len(buckets)]
        states = self._linear("entry", features.reshape(len(features), -1))
        for number, reach in enumerate(WORD_REACHES):
            around = np.zeros((len(states) + 2 * reach, states.shape[1]), np.float32)
            around[reach:-reach] = _normalised(states)
            seen = np.concatenate([around[: -2 * reach], around[reach:-reach], around[2 * reach :]], axis=1)
            states = states + np.maximum(self._linear(f"layers.{number}", seen), 0)
        return _normalised(states)

    def _linear(self, name: str, inputs: np.ndarray) -> np.ndarray:
        return inputs @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]


def _normalised(states: np.ndarray) -> np.ndarray:
    # On arrays this small, `mean` spends longer on its arguments than on the sum.
    evenly = np.full((states.shape[1], 1), 1 / states.shape[1], np.float32)
    centred = states - states @ evenly
    return centred / np.sqrt((centred * centred) @ evenly + 1e-5)


_tuned_networks = Registry(TunedNetwork, tuning=TUNED_WEIGHTS)
word_network = cache(WordNetwork)


def network_beside(encoder: Encoder | None, *, wait: bool = True) -> Network:
    """The best network that can be had. With no encoder, no model is wanted or there is none yet."""
    fetch = _tuned_networks.get if wait else _tuned_networks.peek
    return (encoder and fetch(_base_for(encoder.name))) or word_network()


def models_state(encoder_source: str) -> State:
    """Where the encoder stands and, once that is ready, the reader."""
    state = encoder_state(encoder_source)
    return _tuned_networks.state(_base_for(encoder_source)) if state == "ready" else state


def _base_for(encoder_source: str) -> str:
    """An encoder in a folder may be the reader's base model too, and then no hub is needed."""
    own = encoder_source if is_base_model(encoder_source) else BASE_MODEL
    return os.environ.get("MEMORY_ADMIN_READER_BASE") or own
