"""Train the clause classifier on training/facts/ and write its weights into the package.

python -m training.train_facts [--folds 5] [--cache vectors.npz]
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from companions.language.encoder import Encoder, get_encoder
from companions.language.facts.classifier import LABELS, WEIGHTS, Classifier, Sparse, softmax
from companions.language.facts.features import BUCKETS, sparse_features
from companions.language.facts.frames import CATEGORIES
from companions.language.facts.grammar import read
from companions.language.facts.wording import Wording

EXAMPLES = Path(__file__).parent / "facts"
ANY_FACT = "fact"
"""The label of a sentence from the pairs files: a fact, of whichever category."""

SEEDS = 3
EPOCHS = 14
BATCH = 32
HIDDEN = 192
SPARSE_RATE = 0.45
DENSE_RATE = 0.008
FEATURE_DROPOUT = 0.3
HIDDEN_DROPOUT = 0.3
VECTOR_NOISE = 0.025
DECAY = 0.03


class Examples(NamedTuple):
    features: list[Sparse]
    vectors: np.ndarray
    allowed: np.ndarray
    """For each example, which labels are right."""

    def take(self, rows: np.ndarray) -> "Examples":
        return Examples([self.features[row] for row in rows], self.vectors[rows], self.allowed[rows])


def labelled_texts() -> dict[str, str]:
    labels = {}
    for path in sorted(EXAMPLES.glob("pairs.*.tsv")):
        for line in path.read_text(encoding="utf-8").splitlines():
            labels.update(dict.fromkeys(line.split("\t")[1:], ANY_FACT))
    for path in sorted(EXAMPLES.glob("clauses.*.tsv")):
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
            label, _, text = line.partition("\t")
            if label not in LABELS or not text:
                raise ValueError(f"{path.name}, line {number}: expected a known label, a tab and a clause")
            labels[text] = label
    return labels


def load_examples(encoder: Encoder, cache: Path | None) -> Examples:
    labels = labelled_texts()
    wordings = [Wording(text) for text in labels]
    allowed = [
        [name == label or (label == ANY_FACT and name in CATEGORIES) for name in LABELS] for label in labels.values()
    ]
    features = [sparse_features(wording, read(wording)) for wording in wordings]
    return Examples(features, _vectors(list(labels), encoder, cache), np.array(allowed))


def _vectors(texts: list[str], encoder: Encoder, cache: Path | None) -> np.ndarray:
    known: dict[str, np.ndarray] = {}
    if cache and cache.exists():
        with np.load(cache) as stored:
            if str(stored["encoder"]) == encoder.name:
                known = dict(zip(stored["texts"].tolist(), stored["vectors"], strict=True))
    if new := [text for text in texts if text not in known]:
        known.update(zip(new, encoder.encode(new), strict=True))
        if cache:
            np.savez(cache, encoder=encoder.name, texts=list(known), vectors=list(known.values()))
    return np.array([known[text] for text in texts])


def fit(examples: Examples, *, with_vectors: bool, seed: int = 0) -> dict[str, np.ndarray]:
    """Minimise cross-entropy, with Adagrad on the sparse table and Adam on the rest."""
    random = np.random.default_rng(seed)
    table = np.zeros((BUCKETS, len(LABELS)), dtype=np.float32)
    squares = np.full(BUCKETS, 1e-2, dtype=np.float32)
    dense = {"bias": np.zeros(len(LABELS))}
    if with_vectors:
        dense["hidden"] = random.normal(0, 0.5, (examples.vectors.shape[1], HIDDEN))
        dense["hidden_bias"] = np.zeros(HIDDEN)
        dense["output"] = random.normal(0, 0.02, (HIDDEN, len(LABELS)))
    dense = {name: array.astype(np.float32) for name, array in dense.items()}
    moments = {name: (np.zeros_like(array), np.zeros_like(array)) for name, array in dense.items()}
    batches = [
        rows
        for _ in range(EPOCHS)
        for rows in np.array_split(random.permutation(len(examples.features)), len(examples.features) // BATCH)
    ]
    for step, rows in enumerate(batches, 1):
        batch = examples.take(rows)
        buckets, weights = _dropped_out(batch.features, random)
        scores = weights @ table[buckets] + dense["bias"]
        if with_vectors:
            vectors = batch.vectors + VECTOR_NOISE * random.standard_normal(batch.vectors.shape, dtype=np.float32)
            gate = (random.random((len(rows), HIDDEN)) > HIDDEN_DROPOUT) / np.float32(1 - HIDDEN_DROPOUT)
            hidden = np.maximum(vectors @ dense["hidden"] + dense["hidden_bias"], 0) * gate
            scores += hidden @ dense["output"]
        odds = softmax(scores)
        errors = odds - softmax(np.where(batch.allowed, scores, -1e9))
        gradients = {"bias": errors.sum(axis=0)}
        if with_vectors:
            back = errors @ dense["output"].T * gate * (hidden > 0)
            gradients |= {"output": hidden.T @ errors, "hidden": vectors.T @ back, "hidden_bias": back.sum(axis=0)}
        pace = 1 - step / len(batches)
        gradient = weights.T @ errors
        squares[buckets] += (gradient**2).sum(axis=1)
        table[buckets] -= SPARSE_RATE * pace * gradient / np.sqrt(squares[buckets])[:, None]
        for name, gradient in gradients.items():
            mean, variance = moments[name]
            mean += 0.1 * (gradient - mean)
            variance += 0.01 * (gradient**2 - variance)
            dense[name] -= DENSE_RATE * pace * (mean / (np.sqrt(variance) + 1e-6) + DECAY * dense[name])
    return dense | {"table": table}


def _dropped_out(features: Sequence[Sparse], random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The buckets that a batch uses, and its weights as a dense matrix over them, with some left out at random."""
    buckets, columns = np.unique(np.concatenate([buckets for buckets, _ in features]), return_inverse=True)
    rows = np.repeat(np.arange(len(features)), [len(weights) for _, weights in features])
    values = np.concatenate([weights for _, weights in features])
    values = values * (random.random(len(values)) > FEATURE_DROPOUT) / (1 - FEATURE_DROPOUT)
    matrix = np.bincount(rows * len(buckets) + columns, values, len(features) * len(buckets))
    return buckets, matrix.reshape(len(features), -1).astype(np.float32)


def _averaged(fits: Sequence[dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    """One model whose scores are the mean of theirs, so that a doubtful clause does not hang on the seed."""
    arrays = {name: np.mean([one[name] for one in fits], axis=0) for name in ("table", "bias")}
    if "hidden" in fits[0]:
        arrays |= {name: np.hstack([one[name] for one in fits]) for name in ("hidden", "hidden_bias")}
        arrays["output"] = np.vstack([one["output"] for one in fits]) / len(fits)
    return arrays


def train(examples: Examples, encoder_name: str) -> dict[str, np.ndarray]:
    """The arrays of a Classifier, with the sparse tables in eight bits."""
    arrays = {"encoder": np.array(encoder_name)}
    for head in ("words", "joint"):
        fitted = _averaged([fit(examples, with_vectors=head == "joint", seed=seed) for seed in range(SEEDS)])
        table = fitted.pop("table")
        scale = np.abs(table).max() / 127
        arrays |= {
            head: np.round(table / scale).astype(np.int8),
            f"{head}_scale": scale,
            f"{head}_bias": fitted.pop("bias"),
        }
        arrays |= {name: array.astype(np.float16) for name, array in fitted.items()}
    return arrays


def cross_validate(examples: Examples, folds: int) -> None:
    fold_of = np.random.default_rng(0).integers(folds, size=len(examples.features))
    odds = {head: np.zeros(examples.allowed.shape) for head in ("words", "words and vectors")}
    for fold in range(folds):
        classifier = Classifier(train(examples.take(np.flatnonzero(fold_of != fold)), ""))
        held = examples.take(np.flatnonzero(fold_of == fold))
        odds["words"][fold_of == fold] = classifier.by_words(held.features)
        odds["words and vectors"][fold_of == fold] = classifier.by_meaning(held.features, held.vectors)
    is_fact = np.asarray(examples.allowed[:, : len(CATEGORIES)].any(axis=1))
    for head, rows in odds.items():
        kept = rows[:, : len(CATEGORIES)].sum(axis=1) >= 0.5
        filed = examples.allowed[np.arange(len(rows)), rows[:, : len(CATEGORIES)].argmax(axis=1)]
        print(
            f"{head}: precision {is_fact[kept].mean():.3f} recall {kept[is_fact].mean():.3f} "
            f"category {filed[is_fact & (examples.allowed.sum(axis=1) == 1)].mean():.3f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description="Train the clause classifier.")
    parser.add_argument("--folds", type=int, help="cross-validate instead of writing the weights")
    parser.add_argument("--cache", type=Path, help="an .npz file that keeps the examples' vectors between runs")
    options = parser.parse_args()
    encoder = get_encoder()
    if encoder is None:
        raise SystemExit("Training needs the default encoder, which could not be loaded.")
    examples = load_examples(encoder, options.cache)
    if options.folds:
        cross_validate(examples, options.folds)
        return
    draft = WEIGHTS.with_suffix(".draft.npz")
    np.savez_compressed(draft, allow_pickle=False, **train(examples, encoder.name))
    draft.replace(WEIGHTS)
    print(f"{len(examples.features)} examples, {WEIGHTS.stat().st_size // 1024} KB in {WEIGHTS}")


if __name__ == "__main__":
    main()
