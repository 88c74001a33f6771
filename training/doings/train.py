"""Trains on a CPU, and scores on the people who were held out: python -m training.doings.train"""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

import torch
from safetensors.torch import load_file, save_file
from torch import nn
from torch.nn import functional

from companions.language.facts.habits import SURE_OF_DOING
from companions.language.reader import networks
from companions.language.reader.doings import DOING_WEIGHTS, DOINGS, mark_doings
from companions.language.reader.inputs import WORD_BUCKETS
from companions.language.reader.passages import passages
from training.doings.examples import Example, real_examples, written_examples
from training.reader.networks import WordNetwork, padded
from training.reader.splicing import JOINTS
from training.reader.targets import Sample, retyped

EPOCHS, BATCH, RATE = 10, 48, 4e-3
SWAPPED = 0.4
"""The share of values that give way to another of their kind, so that the words around them count too."""
RUN_ON = 0.25

Values = Mapping[tuple[str, str], Sequence[str]]


def samples(example: Example, values: Values, chance: random.Random) -> Iterator[Sample]:
    parts = [
        (kind, chance.choice(values[example.language, kind]) if kind and chance.random() < SWAPPED else words)
        for kind, words in example.parts
    ]
    by_letter = [DOINGS.index(kind) + 1 if kind else 0 for kind, words in parts for _ in words]
    for passage in passages("".join(words for _, words in parts)):
        tags = [-100] * passage.first + [by_letter[word.start] for word in passage.words[passage.first :]]
        yield Sample(retyped(passage.texts, example.language, chance), passage.first, tags, [])


def run_on(example: Example, others: Sequence[Example], chance: random.Random) -> Example:
    if chance.random() > RUN_ON:
        return example
    first, second = chance.sample([example, chance.choice(others)], 2)
    return example._replace(parts=(*first.parts, ("", chance.choice(JOINTS)), *second.parts))


def starting_network() -> WordNetwork:
    """The reader's small network, with half its buckets so that the package stays small."""
    weights = {name: one.float() for name, one in load_file(networks.WORD_WEIGHTS).items() if "heads" not in name}
    weights["buckets.weight"] = weights["buckets.weight"].unflatten(0, (2, -1)).sum(0)
    network = WordNetwork(WORD_BUCKETS // 2)
    network.load_state_dict(weights)
    return network


def train(examples: Sequence[Example]) -> None:
    chance, network = random.Random(0), starting_network()
    tags = nn.Linear(network.width, 1 + len(DOINGS))
    optimizer = torch.optim.AdamW([*network.parameters(), *tags.parameters()], weight_decay=0.02, fused=True)
    values, by_language = defaultdict(list), defaultdict(list)
    for example in examples:
        by_language[example.language].append(example)
        for kind, words in example.parts:
            values[example.language, kind].append(words)
    for epoch in range(EPOCHS):
        lines = (run_on(one, by_language[one.language], chance) for one in examples)
        drawn = [sample for line in lines for sample in samples(line, values, chance)]
        drawn.sort(key=lambda sample: len(sample.words) + 4 * chance.random())
        batches = [drawn[start : start + BATCH] for start in range(0, len(drawn), BATCH)]
        chance.shuffle(batches)
        for step, batch in enumerate(batches, 1):
            done = (epoch + step / len(batches)) / EPOCHS
            optimizer.param_groups[0]["lr"] = RATE * min(done / 0.05, 1 - done)
            wanted = padded([sample.tags for sample in batch], -100)
            optimizer.zero_grad()
            functional.cross_entropy(tags(network(batch)).flatten(0, 1), wanted.flatten()).backward()
            optimizer.step()
    weights = network.exported() | tags.state_dict(prefix="heads.tags.")
    save_file({name: value.detach().half() for name, value in weights.items()}, DOING_WEIGHTS)


def score(examples: Sequence[Example]) -> None:
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for example in examples:
        labelled = {(kind, words) for kind, words in example.parts if kind}
        marked = {(mark.relation, mark.value) for mark in mark_doings(example.text) if mark.confidence >= SURE_OF_DOING}
        counts = Counter(labelled=len(labelled), marked=len(marked), right=len(labelled & marked))
        totals[f"{example.language}, {example.source}"] += counts
    for name, counts in sorted(totals.items()):
        precision, recall = counts["right"] / counts["marked"], counts["right"] / counts["labelled"]
        print(f"{name}: {counts['labelled']} doings, precision {precision:.2f}, recall {recall:.2f}")


def main() -> None:
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    examples = [*real_examples(), *written_examples()]
    train([example for example in examples if not example.held_out])
    score([example for example in examples if example.held_out])


if __name__ == "__main__":
    main()
