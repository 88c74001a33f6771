"""Scores the reader on the people who were held out: python -m training.reader.score [--words] [--errors]"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Sequence

from companions.language.encoder import get_encoder
from companions.language.facts.extraction import claims_among
from companions.language.facts.lines import Line
from companions.language.facts.relations import agree
from companions.language.reader.heads import Mark
from companions.language.reader.labels import MEANING_FLAGS
from companions.language.reader.networks import network_beside
from companions.language.reader.passages import passages
from companions.language.reader.reading import read
from companions.language.terms import fold
from training.reader.examples import Example, Label, all_examples

THRESHOLDS = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8)
SCORED = ("real", "chat", "friends", "lives", "empty")
"""Whole exchanges. The other kinds have near copies in another language, so holding some out proves little."""


def label_of(mark: Mark, example: Example) -> Label | None:
    """The label whose value holds the mark's, or is held by it."""
    values = {label: fold(example.text[slice(*label.value)]) for label in example.labels}
    found = [label for label, value in values.items() if value in fold(mark.value) or fold(mark.value) in value]
    return min(found, key=lambda label: abs(len(values[label]) - len(mark.value)), default=None)


def count(example: Example, marks: Sequence[Mark], threshold: float) -> Counter[str]:
    pairs = [(mark, label_of(mark, example)) for mark in marks if mark.confidence >= threshold]
    counts = Counter(
        labels=sum(not label.relation.startswith("ask_") for label in example.labels),
        marks=len(pairs),
        found=len({label for _, label in pairs if label}),
    )
    for mark, label in pairs:
        if label:
            counts["right"] += 1
            counts["relation"] += agree(mark.relation, label.relation) and bool(mark.of) == bool(label.of)
            counts["flags"] += mark.flags & MEANING_FLAGS == label.flags & MEANING_FLAGS
    return counts


def summary(counts: Counter[str]) -> str:
    shares = {"precision": ("right", "marks"), "recall": ("found", "labels")}
    shares |= {"relation and subject": ("relation", "right"), "polarity and time": ("flags", "right")}
    figures = (f"{name} {counts[part] / max(counts[whole], 1):.2f}" for name, (part, whole) in shares.items())
    return f"{counts['labels']} claims: {', '.join(figures)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--words", action="store_true", help="score the small network that needs no base model")
    parser.add_argument("--errors", action="store_true", help="list the lines with a mark too many or too few")
    options = parser.parse_args()
    network = network_beside(None if options.words else get_encoder())
    examples = [example for example in all_examples() if example.held_out and example.source in SCORED]
    marked = read([list(passages(example.text, example.before)) for example in examples], network)
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for example, one in zip(examples, marked, strict=True):
        marks = claims_among(one.marks, Line(example.text, example.before))
        counts = count(example, marks, network.sure)
        totals[f"{example.language}, {'real chat' if example.source == 'real' else 'written'}"] += counts
        for threshold in THRESHOLDS:
            totals[f"from {threshold}"] += count(example, marks, threshold)
        if options.errors and not counts["marks"] == counts["right"] == counts["labels"]:
            print(example.text, [(mark.relation, mark.value, round(mark.confidence, 2)) for mark in marks])
    for name, counts in sorted(totals.items(), key=lambda item: (item[0].startswith("from"), item[0])):
        print(f"{name}: {summary(counts)}")


if __name__ == "__main__":
    main()
