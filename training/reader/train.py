"""Trains the reader on a CPU: python -m training.reader.train [--words] [--epochs N]"""

import argparse
import random
import threading
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file

from companions.language.neural.store import BASE_MODEL, original_folder
from companions.language.reader.networks import TUNED_WEIGHTS, WORD_WEIGHTS
from training.reader.examples import Example, all_examples
from training.reader.networks import Heads, TunedEncoder, WordNetwork
from training.reader.splicing import Splicer
from training.reader.targets import Sample, samples

BATCH_WORDS = 640
THREADS = 2
TIMES_AN_EPOCH = {"real": 0.7, "picked": 0.7, "friends": 0.8, "decoys": 0.8, "answers": 0.8, "news": 1}
TIMES_AN_EPOCH |= {"lives": 1.3, "replies": 1.3, "asides": 1.3, "endings": 1.3, "plain": 1}
TIDY = 0.4
"""The same for the other kinds, which are soon learnt."""
EASY = 0.05
"""An empty line that got lower odds than this when last seen is seldom shown again."""
HAS_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()
"""It saves time only where the processor has it."""

Batch = list[tuple[int, Sample]]


def batches(examples: Sequence[Example], chosen: Sequence[int], chance: random.Random) -> list[Batch]:
    """Of like lengths, so that little is padding."""
    splicer = Splicer(examples)
    drawn = [(n, sample) for n in chosen for sample in samples(splicer.varied(examples[n], chance), chance)]
    drawn.sort(key=lambda one: sum(1 + len(word) // 7 for word in one[1].words) + 4 * chance.random())
    result: list[Batch] = [[]]
    for one in drawn:
        if (len(result[-1]) + 1) * (len(one[1].words) + 4) > BATCH_WORDS:
            result.append([])
        result[-1].append(one)
    chance.shuffle(result)
    return result


def drawn_for_epoch(examples: Sequence[Example], hardness: Mapping[int, float], chance: random.Random) -> list[int]:
    """By number. An example may be there twice."""
    chosen: list[int] = []
    for number, example in enumerate(examples):
        times = TIMES_AN_EPOCH.get(example.source, TIDY)
        if not example.labels and hardness.get(number, 0) < EASY:
            # Most lines of real chat are empty, and plainly so.
            times *= 0.12 if number in hardness else 0.2 if example.source == "real" else 0.7
        chosen += [number] * int(times + chance.random())
    return chosen


class Trainer:
    """Each core works through batches of its own and waits for no other, so no two runs give quite the same weights."""

    def __init__(self, network: TunedEncoder | WordNetwork, heads: Heads, epochs: int, rate: float) -> None:
        self._network, self._heads, self._epochs = network, heads, epochs
        self._tuning = isinstance(network, TunedEncoder)
        self._rates = [rate * full for full in ((2.5e-4, 7e-4) if self._tuning else (4e-3, 7e-4))]
        self._weights = [*network.parameters(), *heads.parameters()]
        # PyTorch refuses to go backward through a weight that changed meanwhile, unless it changed through `data`.
        groups = [[weight.data for weight in part.parameters()] for part in (network, heads)]
        self._values = [value for group in groups for value in group]
        self._optimizer = torch.optim.AdamW(
            [{"params": group} for group in groups], weight_decay=0.02, betas=(0.9, 0.98), fused=True
        )
        self._stepping = threading.Lock()
        self._chance = random.Random(0)
        self._hardness: dict[int, float] = {}
        torch.set_num_threads(1)

    def run_epoch(self, epoch: int, examples: Sequence[Example]) -> None:
        todo = batches(examples, drawn_for_epoch(examples, self._hardness, self._chance), self._chance)
        done = [(epoch + (step + 1) / len(todo)) / self._epochs for step in range(len(todo))]
        began, total = time.monotonic(), 0.0
        with ThreadPoolExecutor(THREADS, initializer=torch.set_flush_denormal, initargs=[True]) as threads:
            for steps, loss in enumerate(threads.map(self._step, todo, done), 1):
                total += loss
                if steps % 200 == 0 or steps == len(todo):
                    spent = time.monotonic() - began
                    print(
                        f"epoch {epoch + 1}, {steps}/{len(todo)}: loss {total / steps:.1f}, {spent:.0f} s", flush=True
                    )

    def _step(self, batch: Batch, done: float) -> float:
        shown = [sample for _, sample in batch]
        with torch.autocast("cpu", torch.bfloat16, enabled=self._tuning and HAS_BFLOAT16):
            states = self._network(shown)
        loss, peaks = self._heads.loss(shown, states.float())
        gradients = torch.autograd.grad(loss / 32, self._weights, materialize_grads=True)
        with self._stepping:
            self._hardness.update(zip((number for number, _ in batch), peaks.tolist(), strict=True))
            for value, gradient in zip(self._values, gradients, strict=True):
                value.grad = gradient.contiguous()
            torch.nn.utils.clip_grad_norm_(self._values, 2.0)
            for group, rate in zip(self._optimizer.param_groups, self._rates, strict=True):
                group["lr"] = rate * min(done / 0.04, 1, (1 - done) / 0.9)
            self._optimizer.step()
        return loss.item()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--words", action="store_true", help="train the small network that needs no base model")
    parser.add_argument("--epochs", type=int)
    parser.add_argument("--resume", type=Path, metavar="WEIGHTS", help="go on from these, and not from the start")
    parser.add_argument("--output", type=Path, help="instead of the weights in the package")
    options = parser.parse_args()
    torch.manual_seed(0)
    network = WordNetwork() if options.words else TunedEncoder(original_folder(BASE_MODEL))
    heads = Heads(network.width)
    weights = network.exported() | heads.state_dict(prefix="heads.")
    for name, value in load_file(options.resume).items() if options.resume else ():
        weights[name].data.copy_(value)
    examples = [example for example in all_examples() if not example.held_out]
    output = options.output or (WORD_WEIGHTS if options.words else TUNED_WEIGHTS)
    epochs = options.epochs or (16 if options.words else 10)
    trainer = Trainer(network, heads, epochs, rate=0.7 if options.resume else 1)
    for epoch in range(epochs):
        trainer.run_epoch(epoch, examples)
        save_file({name: value.detach().half() for name, value in weights.items()}, output)


if __name__ == "__main__":
    main()
