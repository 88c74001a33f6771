"""Scores doings on the people who were held out: python -m training.doings.score"""

from collections import Counter, defaultdict

from companions.language.facts.habits import SURE_OF_DOING
from companions.language.reader.doings import mark_doings
from training.doings.examples import all_examples


def main() -> None:
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for example in (one for one in all_examples() if one.held_out):
        labelled = {(label.relation, example.text[slice(*label.value)]) for label in example.labels}
        marked = {(mark.relation, mark.value) for mark in mark_doings(example.text) if mark.confidence >= SURE_OF_DOING}
        counts = Counter(labelled=len(labelled), marked=len(marked), right=len(labelled & marked))
        totals[f"{example.language}, {example.source}"] += counts
    for name, counts in sorted(totals.items()):
        precision, recall = counts["right"] / counts["marked"], counts["right"] / counts["labelled"]
        print(f"{name}: {counts['labelled']} doings, precision {precision:.2f}, recall {recall:.2f}")


if __name__ == "__main__":
    main()
