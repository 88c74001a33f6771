"""A cross-encoder: reads a query and a passage together, and says how well one answers the other."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from companions.language.neural.registry import Registry, State
from companions.language.neural.store import ModelError
from companions.language.neural.transformer import Transformer

DEFAULT_RERANKER = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"

_QUERY_TOKENS = 64
_PASSAGE_TOKENS = 128


class Reranker:
    def __init__(self, name: str, folder: Path) -> None:
        if not (folder / "head.npz").is_file():
            raise ModelError("it is not a cross-encoder")
        with np.load(folder / "head.npz") as head:
            self._head = dict(head)
        self._transformer = Transformer(folder)
        self.name = name

    def score(self, query: str, passages: Sequence[str]) -> np.ndarray:
        """One logit for each passage: higher is better."""
        model, tokenizer, head = self._transformer, self._transformer.tokenizer, self._head
        question = [tokenizer.first, *model.ids(query, _QUERY_TOKENS), *tokenizer.between]
        room = min(_PASSAGE_TOKENS, model.max_tokens - len(question) - 1)
        inputs = [[*question, *model.ids(passage, room), tokenizer.last] for passage in passages]
        first_tokens = np.empty((len(inputs), model.dimensions), np.float32)
        for positions, states in model.states(inputs, second_from=len(question)):
            first_tokens[positions] = states[:, 0]
        hidden = np.tanh(first_tokens @ head["hidden_weight"].T + head["hidden_bias"])
        return hidden @ head["output_weight"] + head["output_bias"]


_rerankers = Registry(Reranker)


def get_reranker(source: str = DEFAULT_RERANKER) -> Reranker | None:
    """The reranker at a hub name or in a folder; None if it is turned off or cannot be had. May wait for a download."""
    return _rerankers.get(source)


def reranker_state(source: str = DEFAULT_RERANKER) -> State:
    return _rerankers.state(source)
