"""Train the model that judges the pairs of facts which the rules leave open. Run it after train_facts.

python -m training.train_pairs
"""

from itertools import combinations

import numpy as np

from companions.language.encoder import Encoder, get_encoder
from companions.language.facts import CATEGORIES, Fact, describe
from companions.language.facts.arbiter import LABELS, WEIGHTS, pair_features
from companions.language.facts.classifier import softmax
from companions.language.facts.conflicts import conflict, same_subject
from companions.language.facts.sameness import say_the_same
from companions.language.facts.values import Matcher
from training.train_facts import ANY_FACT, EXAMPLES, labelled_texts

SETTLED_WEIGHT = 0.3
"""A pair that the rules settle never reaches the model, but still shows what each label looks like."""
NEIGHBOUR_WEIGHT = 0.1
"""Clauses written apart from each other are nearly always two facts, however near their vectors are."""


def regress(inputs: np.ndarray, targets: np.ndarray, weights: np.ndarray, *, penalty: float, rate: float) -> np.ndarray:
    """Weighted multinomial logistic regression, by gradient descent with momentum."""
    fitted = np.zeros((inputs.shape[1], targets.shape[1]), dtype=np.float32)
    velocity = np.zeros_like(fitted)
    for _ in range(1500):
        gradient = inputs.T @ ((softmax(inputs @ fitted) - targets) * weights[:, None]) + penalty * fitted
        velocity = 0.9 * velocity - rate * gradient / weights.sum()
        fitted += velocity
    return fitted


def directions_of(facts: list[Fact]) -> np.ndarray:
    """Teach the vectors what the grammar reads as denial and as change, so that other wordings show it too."""
    read = [fact for fact in facts if fact.frame.main.attribute and fact.vector is not None]
    inputs = np.array([[*np.asarray(fact.vector), 1] for fact in read], dtype=np.float32)
    columns = []
    for marked in ([not fact.frame.main.positive for fact in read], [fact.frame.changed for fact in read]):
        targets = np.eye(2, dtype=np.float32)[np.array(marked, dtype=int)]
        fitted = regress(inputs, targets, targets @ (0.5 / targets.mean(axis=0)), penalty=0.5, rate=3)
        columns.append(fitted[:, 1] - fitted[:, 0])
    return np.array(columns).T


def labelled_pairs(facts: dict[str, Fact]) -> list[tuple[Fact, Fact, str, float]]:
    lines = (line for path in sorted(EXAMPLES.glob("pairs.*.tsv")) for line in path.read_text("utf-8").splitlines())
    return [(facts[a], facts[b], label, 1.0) for label, a, b in (line.split("\t") for line in lines)]


def neighbours(facts: list[Fact]) -> list[tuple[Fact, Fact, str, float]]:
    vectors = np.array([fact.vector for fact in facts])
    cosines = vectors @ vectors.T
    near = ((i, j) for i, j in combinations(range(len(facts)), 2) if cosines[i, j] > 0.7)
    return [
        (facts[i], facts[j], "both", NEIGHBOUR_WEIGHT)
        for i, j in near
        if facts[i].frame.language == facts[j].frame.language
    ]


def train(encoder: Encoder) -> dict[str, np.ndarray]:
    labels = {text: label for text, label in labelled_texts().items() if label in (*CATEGORIES, ANY_FACT)}
    facts = dict(zip(labels, describe(list(labels), encoder), strict=True))
    directions = directions_of(list(facts.values()))
    clauses = [facts[text] for text, label in labels.items() if label != ANY_FACT]
    inputs, targets, weights = [], [], []
    vectors: dict[str, np.ndarray] = {}
    for one, other, label, weight in labelled_pairs(facts) + neighbours(clauses):
        if not same_subject(one.frame, other.frame) or one.frame.past != other.frame.past:
            continue
        matcher = Matcher(one, other, float(np.dot(np.asarray(one.vector), np.asarray(other.vector))), encoder, vectors)
        settled = conflict(one, other, matcher) or say_the_same(one.frame, other.frame, matcher)
        if not settled or weight == 1:
            inputs.append(pair_features(matcher, directions))
            targets.append([label == name for name in LABELS])
            weights.append(SETTLED_WEIGHT if settled else weight)
    fitted = regress(np.array(inputs), np.array(targets), np.array(weights), penalty=0.3, rate=0.1)
    print(f"{len(inputs)} pairs")
    return {"encoder": np.array(encoder.name), "directions": directions, "weights": fitted}


def main() -> None:
    encoder = get_encoder()
    if encoder is None:
        raise SystemExit("Training needs the default encoder, which could not be loaded.")
    draft = WEIGHTS.with_suffix(".draft.npz")
    np.savez_compressed(draft, allow_pickle=False, **train(encoder))
    draft.replace(WEIGHTS)


if __name__ == "__main__":
    main()
