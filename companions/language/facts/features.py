"""What the classifier sees of a clause: hashed character and word n-grams, and marks from the grammar."""

from itertools import pairwise
from zlib import crc32

import numpy as np

from companions.language.facts.concepts import kind_of
from companions.language.facts.frames import SELF, Frame
from companions.language.facts.wording import Wording

BUCKETS = 1 << 15
_CHARACTER_GRAMS = (3, 4, 5)
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_SHIFT = np.uint64(64 - 15)
_MARKED_PATTERNS = (
    "first_person",
    "speaker",
    "negation",
    "passing",
    "lasting",
    "addressee",
    "unreal",
    "staged",
    "private",
)
_OPENINGS = ("question", "anaphor", "speaker", "possessive", "dependent", "tentative")
_MARK_WEIGHT = 0.22


def sparse_features(wording: Wording, frame: Frame) -> tuple[np.ndarray, np.ndarray]:
    """Bucket numbers and their weights. A bucket may come more than once."""
    characters = _character_grams(wording.plain)
    words = _hashed(_word_grams(wording))
    marks = _hashed(_marks(wording, frame))
    weights = [
        np.full(len(characters), 1 / max(len(characters), 1) ** 0.5),
        np.full(len(words), 0.8 / len(words) ** 0.5),
        np.full(len(marks), _MARK_WEIGHT),
    ]
    return np.concatenate([characters, words, marks]), np.concatenate(weights).astype(np.float32)


def _character_grams(plain: str) -> np.ndarray:
    codes = np.frombuffer(f" {plain} ".encode(), dtype=np.uint8).astype(np.uint64)
    hashes, grams = codes * _MULTIPLIER, []
    for length in range(2, max(_CHARACTER_GRAMS) + 1):
        hashes = ((hashes[:-1] ^ (hashes[:-1] >> np.uint64(29))) + codes[length - 1 :]) * _MULTIPLIER
        if length in _CHARACTER_GRAMS:
            grams.append(hashes >> _SHIFT)
    return np.unique(np.concatenate(grams)).astype(np.intp)


def _word_grams(wording: Wording) -> set[str]:
    words = ["<", *(word.plain for word in wording.words), ">"]
    # With its kind for each known word, "my sister is a nurse" also teaches "my uncle is a welder".
    shapes = list(words)
    for key in reversed(wording.keys):
        if kind := kind_of(key.key) or ("name" if key.is_name else ""):
            shapes[wording.index(key.start) + 1 : wording.index(key.end) + 1] = [kind.upper()]
    grams = {*words, *map(" ".join, pairwise(words)), *map(" ".join, pairwise(shapes))}
    return grams | {" ".join(shapes[start : start + 3]) for start in range(len(shapes) - 2)}


def _marks(wording: Wording, frame: Frame) -> set[str]:
    subject = SELF if frame.subject == SELF else kind_of(frame.subject) or "other"
    present = {name for name in _MARKED_PATTERNS if wording.search(name)}
    when = "passing" if "passing" in present else "lasting" if "lasting" in present else "timeless"
    attribute = frame.main.attribute
    marks = {f"has {name}" for name in present} | {f"opens {name}" for name in _OPENINGS if wording.match(name)}
    marks |= {f"kind {kind}" for key in wording.keys if (kind := kind_of(key.key))}
    marks |= {f"{attribute} of {kind_of(key)}" for key in frame.main.value[:2]}
    marks |= {
        f"style {rule.attribute}"
        for rule in wording.language.style
        if not rule.needs and rule.pattern.search(wording.plain)
    }
    marks |= {
        f"subject {subject}",
        f"{subject} {when}",
        f"{subject} {attribute} {'first_person' in present}",
        f"claim {attribute} {frame.main.positive}",
        f"claim {attribute} {when}",
        f"addressee {when}" if "addressee" in present else "no addressee",
        f"keys {min(len(frame.keys), 4)}",
        f"length {min(len(wording.words) // 4, 5)}",
        f"past {frame.past} changed {frame.changed}",
        f"named {bool(frame.names or frame.who)}",
        f"asks {'?' in wording.text}",
    }
    return {"|" + mark for mark in marks}


def _hashed(names: set[str]) -> np.ndarray:
    return np.array(sorted(crc32(name.encode()) % BUCKETS for name in names), dtype=np.intp)
