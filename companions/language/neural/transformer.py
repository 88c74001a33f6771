"""A converted model in memory, shared by every thread of the process."""

import json
import os
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np

from companions.language.neural.tokens import load_tokenizer

# Without VNNI, an x86 processor clips some int8 sums, so results differ slightly from one machine to another.
ARITHMETIC = "int8"

_BATCH_TOKENS = 256
_QUERY_TOKENS = 128
_MAX_BATCH_LANES = 2
_CHARACTERS_PER_TOKEN = 12


class Transformer:
    """Several lanes over one copy of the weights. Batches never take the last, so a lone query finds it free."""

    def __init__(self, folder: Path) -> None:
        _use_avx512()
        import ctranslate2

        description = json.loads((folder / "description.json").read_text())
        self.dimensions: int = description["dimensions"]
        self.max_tokens: int = description["max_tokens"]
        self.first_token_pooling: bool = description["first_token_pooling"]
        self.token_types: int = description["token_types"]
        self.tokenizer = load_tokenizer(folder)
        self._lanes = min(_cores(), _MAX_BATCH_LANES)
        # One thread a lane: on inputs this small, threads spend longer meeting than working.
        self._model = ctranslate2.Encoder(
            str(folder), compute_type=ARITHMETIC, inter_threads=self._lanes + 1, intra_threads=1
        )
        self._batch_lanes = ThreadPoolExecutor(self._lanes, thread_name_prefix="model-batch")

    def ids(self, text: str, limit: int) -> list[int]:
        head = text[: limit * _CHARACTERS_PER_TOKEN].encode(errors="replace").decode()
        return self.tokenizer.ids(head)[:limit]

    def states(self, inputs: Sequence[list[int]], *, second_from: int = 0) -> Iterator[tuple[list[int], np.ndarray]]:
        """The last layer's states, as (positions in `inputs`, array of inputs by tokens by dimensions).

        An input that is shorter than others of its batch is followed by rows that mean nothing.
        `second_from` is the token at which the second text of each pair starts.
        """

        def run(batch: list[int]) -> tuple[list[int], np.ndarray]:
            ids = [inputs[position] for position in batch]
            firsts = [second_from if second_from and self.token_types > 1 else len(one) for one in ids]
            types = [[0] * first + [1] * (len(one) - first) for one, first in zip(ids, firsts, strict=True)]
            return batch, np.array(self._model.forward_batch(ids, token_type_ids=types).last_hidden_state)

        batches = list(_batches(inputs))
        if len(inputs) == 1 or (len(batches) == 1 and sum(map(len, inputs)) <= _QUERY_TOKENS):
            yield run(batches[0])
            return
        # Each caller queues only as much as can run at once, so that callers take turns.
        running: deque[Future[tuple[list[int], np.ndarray]]] = deque()
        for batch in batches:
            running.append(self._batch_lanes.submit(run, batch))
            if len(running) > self._lanes:
                yield running.popleft().result()
        for future in running:
            yield future.result()


def _batches(inputs: Sequence[list[int]]) -> Iterator[list[int]]:
    """Inputs of like length run together, so that the weights are read once for all of them."""
    batch: list[int] = []
    for position in sorted(range(len(inputs)), key=lambda position: len(inputs[position])):
        if batch and (len(batch) + 1) * len(inputs[position]) > _BATCH_TOKENS:
            yield batch
            batch = []
        batch.append(position)
    if batch:
        yield batch


def _use_avx512() -> None:
    """It saves about a fifth of a pass, and CTranslate2 uses it only when told to."""
    extensions = np.show_config(mode="dicts")["SIMD Extensions"]
    if {"AVX512_SKX", "X86_V4"} & {*extensions.get("baseline", ()), *extensions.get("found", ())}:
        os.environ.setdefault("CT2_FORCE_CPU_ISA", "AVX512")


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
