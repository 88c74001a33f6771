"""A converted model in memory, shared by every thread of the process."""

import json
import threading
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from itertools import groupby
from pathlib import Path

import numpy as np

from companions.language.neural.tokens import load_tokenizer

_BATCH_TOKENS = 512
_CHARACTERS_PER_TOKEN = 12


class Transformer:
    """Two lanes over one copy of the weights. Batches share one, so a lone query always finds the other free."""

    def __init__(self, folder: Path) -> None:
        import ctranslate2

        description = json.loads((folder / "description.json").read_text())
        self.dimensions: int = description["dimensions"]
        self.max_tokens: int = description["max_tokens"]
        self.first_token_pooling: bool = description["first_token_pooling"]
        self.token_types: int = description["token_types"]
        self.tokenizer = load_tokenizer(folder)
        # One thread a lane: on inputs this small, threads spend longer meeting than working.
        self._model = ctranslate2.Encoder(str(folder), compute_type="int8", inter_threads=2, intra_threads=1)
        self._batch_lane = threading.Lock()

    def ids(self, text: str, limit: int) -> list[int]:
        head = text[: limit * _CHARACTERS_PER_TOKEN].encode(errors="replace").decode()
        return self.tokenizer.ids(head)[:limit]

    def states(self, inputs: Sequence[list[int]], *, second_from: int = 0) -> Iterator[tuple[list[int], np.ndarray]]:
        """The last layer's states, as (positions in `inputs`, array of inputs by tokens by dimensions).

        Only inputs of one length run together: no time goes on padding, and no result depends on its company.
        `second_from` is the token at which the second text of each pair starts.
        """
        lane = self._batch_lane if len(inputs) > 1 else nullcontext()
        by_length = sorted(range(len(inputs)), key=lambda position: len(inputs[position]))
        for length, group in groupby(by_length, key=lambda position: len(inputs[position])):
            positions = list(group)
            boundary = second_from if second_from and self.token_types > 1 else length
            types = [0] * boundary + [1] * (length - boundary)
            step = max(1, _BATCH_TOKENS // length)
            for start in range(0, len(positions), step):
                batch = positions[start : start + step]
                with lane:
                    output = self._model.forward_batch([inputs[p] for p in batch], token_type_ids=[types] * len(batch))
                yield batch, np.array(output.last_hidden_state)
