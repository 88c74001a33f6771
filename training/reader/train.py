"""Trains the reader on a CPU: python -m training.reader.train [--words | --doings] [--minutes N]"""

import argparse
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor

from companions.language.neural.store import BASE_MODEL, original_folder
from companions.language.neural.weights import SCALES, Weights
from companions.language.reader.doings import DOING_WEIGHTS
from companions.language.reader.networks import TUNED_WEIGHTS, WORD_WEIGHTS
from training.reader.batches import Batch, Batches
from training.reader.heads import Heads
from training.reader.mixture import FOR_DOINGS, FOR_TUNED, FOR_WORDS, Mixture
from training.reader.networks import TunedEncoder, WordNetwork

THREADS = 2
REPORT_EVERY = 200
RUNS = {
    "tuned": (FOR_TUNED, 800, 300, TUNED_WEIGHTS),
    "words": (FOR_WORDS, 2000, 20, WORD_WEIGHTS),
    "doings": (FOR_DOINGS, 1000, 3, DOING_WEIGHTS),
}
"""What each network is shown, a batch's size in pieces of words, the usual minutes, and where it is kept."""


class Trainer:
    """Each core works through batches of its own and waits for no other, so no two runs give quite the same weights."""

    def __init__(self, network: TunedEncoder | WordNetwork, heads: Heads, rate: float) -> None:
        self._network, self._heads = network, heads
        self._rates = [rate * full for full in ((2.5e-4, 7e-4) if isinstance(network, TunedEncoder) else (4e-3, 1e-3))]
        self._weights = [*network.parameters(), *heads.parameters()]
        # PyTorch refuses to go backward through a weight that changed meanwhile, unless it changed through `data`.
        groups = [[weight.data for weight in part.parameters()] for part in (network, heads)]
        self._values = [value for group in groups for value in group]
        self._optimizer = torch.optim.AdamW(
            [{"params": group} for group in groups], weight_decay=0.02, betas=(0.9, 0.98), fused=True
        )
        self._lock = threading.Lock()
        self._losses: list[float] = []
        torch.set_num_threads(1)

    def run(self, batches: Iterator[Batch], minutes: float) -> None:
        began = time.monotonic()

        def work(_thread: int) -> None:
            torch.set_flush_denormal(True)
            while (done := (time.monotonic() - began) / (60 * minutes)) < 1:
                with self._lock:
                    batch = next(batches)
                self._step(batch, done)

        with ThreadPoolExecutor(THREADS) as threads:
            list(threads.map(work, range(THREADS)))

    def _step(self, batch: Batch, done: float) -> None:
        loss = self._heads.loss(batch, self._network(batch))
        gradients = torch.autograd.grad(loss / 32, self._weights, materialize_grads=True)
        with self._lock:
            for value, gradient in zip(self._values, gradients, strict=True):
                value.grad = gradient.contiguous()
            torch.nn.utils.clip_grad_norm_(self._values, 2.0)
            for group, rate in zip(self._optimizer.param_groups, self._rates, strict=True):
                group["lr"] = rate * min(done / 0.02, 1, (1 - done) / 0.7)
            self._optimizer.step()
            self._losses.append(loss.item() / len(batch.ids))
            if len(self._losses) % REPORT_EVERY == 0:
                print(f"{done:.0%}: loss {sum(self._losses[-REPORT_EVERY:]) / REPORT_EVERY:.2f}", flush=True)


def save(weights: dict[str, Tensor], path: Path) -> None:
    """The encoder's matrices are run in 8 bits, so they are kept so."""
    saved = {}
    for name, value in weights.items():
        if name.startswith("encoder.") and value.dim() == 2:
            saved[name + SCALES] = value.detach().abs().amax(1, keepdim=True) / 127
            saved[name] = (value.detach() / saved[name + SCALES]).round().to(torch.int8)
        else:
            saved[name] = value.detach().half()
    save_file(saved, path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--words", action="store_true", help="train the small network that needs no base model")
    parser.add_argument("--doings", action="store_true", help="train its like for doings, best resumed from it")
    parser.add_argument("--minutes", type=float)
    parser.add_argument("--resume", type=Path, metavar="WEIGHTS", help="go on from these, and not from the start")
    parser.add_argument("--output", type=Path, help="instead of the weights in the package")
    options = parser.parse_args()
    torch.manual_seed(0)
    base = original_folder(BASE_MODEL)
    network = WordNetwork() if options.words or options.doings else TunedEncoder(base)
    heads = Heads(network.width)
    weights = network.exported() | heads.state_dict(prefix="heads.")
    if options.resume:
        earlier = Weights(options.resume)
        for name, value in weights.items():
            value.data.copy_(torch.from_numpy(earlier[name]))
    shares, size, minutes, output = RUNS["doings" if options.doings else "words" if options.words else "tuned"]
    trainer = Trainer(network, heads, rate=0.5 if options.resume else 1)
    trainer.run(iter(Batches(Mixture(shares).draw, base, size)), options.minutes or minutes)
    save(weights, options.output or output)


if __name__ == "__main__":
    main()
