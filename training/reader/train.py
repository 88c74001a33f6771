"""Trains the reader on a CPU: python -m training.reader.train [--words] [--epochs N]"""

import argparse
import random
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file

from companions.language.neural.store import BASE_MODEL, original_folder
from companions.language.reader.networks import TUNED_WEIGHTS, WORD_WEIGHTS
from training.reader.examples import Example, all_examples
from training.reader.networks import Heads, TunedEncoder, WordNetwork
from training.reader.targets import Sample, samples

BATCH_WORDS = 640
SHORT = 45
EASY = 0.05
"""An empty line that got lower odds than this when last seen is seldom shown again."""
HAS_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()
"""It saves time only where the processor has it."""

Batch = list[tuple[int, Sample]]


def batches(examples: Sequence[Example], chosen: Sequence[int], chance: random.Random) -> list[Batch]:
    """Of like lengths, so that little is padding."""
    drawn = [(number, sample) for number in chosen for sample in samples(examples[number], chance)]
    drawn.sort(key=lambda one: sum(1 + len(word) // 7 for word in one[1].words) + 4 * chance.random())
    result: list[Batch] = [[]]
    for one in drawn:
        if (len(result[-1]) + 1) * (len(one[1].words) + 4) > BATCH_WORDS:
            result.append([])
        result[-1].append(one)
    chance.shuffle(result)
    return result


def train(
    network: TunedEncoder | WordNetwork, heads: Heads, examples: Sequence[Example], epochs: int
) -> Iterator[None]:
    """Pauses after each epoch."""
    tuning = isinstance(network, TunedEncoder)
    rates = (2.5e-4, 7e-4) if tuning else (4e-3, 7e-4)
    groups = [{"params": list(part.parameters())} for part in (network, heads)]
    optimizer = torch.optim.AdamW(groups, weight_decay=0.02, betas=(0.9, 0.98), fused=True)
    chance, began = random.Random(0), time.monotonic()
    hardness: dict[int, float] = {}

    def is_worth_showing(number: int) -> bool:
        if examples[number].labels or hardness.get(number, 0) >= EASY:
            return True
        # Most lines of real chat are empty, and plainly so.
        unseen_share = {"real": 0.2, "empty": 0.8, "decoys": 1, "picked": 1}.get(examples[number].source, 0.5)
        return chance.random() < (0.12 if number in hardness else unseen_share)

    for epoch in range(epochs):
        chosen = list(filter(is_worth_showing, range(len(examples))))
        # Short lines cost little, and teach the relations most clearly.
        chosen += [number for number in chosen if examples[number].labels and len(examples[number].text) < SHORT]
        todo, total = batches(examples, chosen, chance), 0.0
        for step, batch in enumerate(todo):
            done = (epoch + (step + 1) / len(todo)) / epochs
            for group, rate in zip(optimizer.param_groups, rates, strict=True):
                group["lr"] = rate * min(done / 0.04, 1, (1 - done) / 0.9)
            shown = [sample for _, sample in batch]
            with torch.autocast("cpu", torch.bfloat16, enabled=tuning and HAS_BFLOAT16):
                states = network(shown)
            loss, peaks = heads.loss(shown, states.float())
            (loss / 32).backward()
            torch.nn.utils.clip_grad_norm_([weight for group in groups for weight in group["params"]], 2.0)
            optimizer.step()
            optimizer.zero_grad()
            hardness.update(zip((number for number, _ in batch), peaks.tolist(), strict=True))
            total += loss.item()
            if (step + 1) % 200 == 0 or step + 1 == len(todo):
                spent = time.monotonic() - began
                print(f"epoch {epoch + 1}, {step + 1}/{len(todo)}: loss {total / (step + 1):.1f}, {spent:.0f} s")
        yield


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--words", action="store_true", help="train the small network that needs no base model")
    parser.add_argument("--epochs", type=int)
    parser.add_argument("--resume", type=Path, metavar="WEIGHTS", help="go on from these, and not from the start")
    parser.add_argument("--output", type=Path, help="instead of the weights in the package")
    options = parser.parse_args()
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    network = WordNetwork() if options.words else TunedEncoder(original_folder(BASE_MODEL))
    heads = Heads(network.width)
    weights = network.exported() | heads.state_dict(prefix="heads.")
    for name, value in load_file(options.resume).items() if options.resume else ():
        weights[name].data.copy_(value)
    examples = [example for example in all_examples() if not example.held_out]
    output = options.output or (WORD_WEIGHTS if options.words else TUNED_WEIGHTS)
    for _ in train(network, heads, examples, options.epochs or (8 if options.words else 4)):
        save_file({name: value.detach().half() for name, value in weights.items()}, output)


if __name__ == "__main__":
    main()
