"""Fits what each sign of a mark counts for, on the people who were held out: python -m training.reader.calibrate"""

import json
from collections.abc import Iterator, Sequence

import numpy as np

from companions.language.encoder import get_encoder
from companions.language.facts.lines import Line
from companions.language.facts.relations import ONE_VALUE, agree
from companions.language.facts.weighing import WEIGHTS, with_signs
from companions.language.reader.heads import Mark
from companions.language.reader.labels import MEANING_FLAGS
from companions.language.reader.networks import network_beside
from companions.language.reader.passages import passages
from companions.language.reader.reading import read
from training.reader.examples import Example, Label, all_examples
from training.reader.score import label_of

WHOLE_CHATS = ("real", "lives", "friends")
"""The other kinds hold far more claims than chat does, or far fewer. Each gets a base of its own, which is left out."""
PULL, PULL_ON_RELATIONS = 1.0, 12.0
"""Toward zero. Most relations have few examples."""


def judged(example: Example, marks: Sequence[Mark]) -> Iterator[tuple[dict[str, float], float]]:
    """Each mark's signs, and how right it is."""
    line = Line(example.text, example.before)
    for raw in marks:
        mark, signs = with_signs(raw, line)
        if signs and not raw.is_request:
            own_base = {} if example.source in WHOLE_CHATS else {f"in {example.source}": 1}
            yield signs | own_base, _rightness(mark, label_of(mark, example))


def _rightness(mark: Mark, label: Label | None) -> float:
    """The right value under a wrong relation or subject is half right, unless it could displace a true memory."""
    if not label or not MEANING_FLAGS.isdisjoint(mark.flags ^ label.flags):
        return 0
    if agree(mark.relation, label.relation) and bool(mark.of) == bool(label.of):
        return 1
    return 0 if mark.relation in ONE_VALUE else 0.5


def fitted(rows: Sequence[tuple[dict[str, float], float]]) -> dict[str, float]:
    """A logistic regression, by Newton's method."""
    names = sorted({name for signs, _ in rows for name in signs}, key=lambda name: (name.startswith("as "), name))
    inputs = np.array([[signs.get(name, 0) for name in names] for signs, _ in rows], float)
    right = np.array([right for _, right in rows])
    pull = np.diag([PULL_ON_RELATIONS if name.startswith("as ") else PULL for name in names])
    weights = np.zeros(len(names))
    for _ in range(25):
        odds = 1 / (1 + np.exp(-inputs @ weights))
        curvature = (inputs.T * odds * (1 - odds)) @ inputs + pull
        weights -= np.linalg.solve(curvature, inputs.T @ (odds - right) + pull @ weights)
    return {name: round(x, 2) for name, x in zip(names, weights.tolist(), strict=True) if not name.startswith("in ")}


def main() -> None:
    examples = [example for example in all_examples() if example.held_out]
    weights = {}
    for name, network in {"tuned": network_beside(get_encoder()), "words": network_beside(None)}.items():
        marked = read([list(passages(example.text, example.before)) for example in examples], network)
        weights[name] = fitted(
            [row for one, its in zip(examples, marked, strict=True) for row in judged(one, its.marks)]
        )
    WEIGHTS.write_text(json.dumps(weights, indent=1) + "\n")


if __name__ == "__main__":
    main()
