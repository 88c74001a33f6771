"""A small learnt model for the pairs that the rules leave open, most of them worded in a way the grammar lacks.

`python -m training.train_pairs` makes its weights.
"""

from functools import cache

import numpy as np

from companions.language.facts.classifier import softmax
from companions.language.facts.concepts import DATA, kind_of
from companions.language.facts.frames import Frame
from companions.language.facts.sameness import IMPLIED, differences, family_of
from companions.language.facts.values import Matcher

WEIGHTS = DATA / "pairs.npz"
LABELS = ("same", "replaces", "both")
SURE = 0.8

_NEAR = 0.7
_VERY_NEAR = 0.85
_TELLING = frozenset({"genre", "place", "nation", "date"})
_MOST_LEFT_OVER = 3
"""With more words than this that the other fact lacks, a merge or a replacement would lose something."""
_UNREAD = frozenset({"", "role", "project", "property", "own", "use", "any", "switch", "dwelling"})


def arbitrate(matcher: Matcher) -> str | None:
    """Either "same" or "replaces" if the model is sure and no word objects. It is for two facts about one subject."""
    weights = _weights()
    if matcher.encoder is None or matcher.encoder.name != str(weights["encoder"]) or not matcher.cosine:
        return None
    allowed = open_verdicts(matcher)
    if not allowed:
        return None
    odds = softmax(pair_features(matcher, weights["directions"])[None] @ weights["weights"])[0]
    return next((label for label in allowed if odds[LABELS.index(label)] >= SURE), None)


def open_verdicts(matcher: Matcher) -> list[str]:
    """What the model may conclude. Whatever the grammar has read on both sides is not its to overrule."""
    one, other = matcher.facts
    a, b = one.frame, other.frame
    if not a.claims or not b.claims or (a.listed and b.listed):
        return []
    only_a, only_b = differences(a, b, matcher)
    fewer, more = sorted((len(only_a), len(only_b)))
    read = not _is_unread(a) and not _is_unread(b)
    shared = _shared(a, b, matcher)
    told_apart = matcher.contrast(only_a, only_b) or any(key in matcher.names for key in only_a + only_b)
    told_apart |= more > _MOST_LEFT_OVER or (bool(fewer) and (matcher.cosine < _NEAR or fewer + more > _MOST_LEFT_OVER))
    told_apart |= bool(more) and not read and "sensitive" in {one.category} ^ {other.category}
    # "I love cooking Thai" says more than "I'm a keen cook".
    told_apart |= any(kind_of(key) in _TELLING for key in only_a + only_b) and matcher.cosine < _VERY_NEAR
    told_apart |= more > 1 and matcher.cosine < _NEAR
    if read:
        alike = family_of(a.main) == family_of(b.main) and a.main.positive == b.main.positive
        told_apart |= not alike or a.main.attribute.startswith("style.")
        told_apart |= a.main.attribute == "like" and not matcher.across_languages
    verdicts = [] if told_apart or len(a.claims) + len(b.claims) > 2 else ["same"]
    related = shared or ((a.changed or b.changed) and one.category == other.category != "style")
    # One can give something up and still love it.
    related = related and {a.main.attribute, b.main.attribute} != {"like", "any"}
    # With nothing denied, only two different values can displace each other: "I'm a rower now" ends no rowing.
    related = related and (a.main.positive != b.main.positive or bool(fewer))
    if related and not (read or a.past or a.also or b.also) and fewer <= 1 and more <= _MOST_LEFT_OVER:
        verdicts.append("replaces")
    return verdicts


def pair_features(matcher: Matcher, directions: np.ndarray) -> np.ndarray:
    """Symmetric measures of a pair. `directions` are those of denial and of change in the encoder's space."""
    one, other = matcher.facts
    a, b = one.frame, other.frame
    left = differences(a, b, matcher)
    unread = [_is_unread(a), _is_unread(b)]
    known = [any(kind_of(key) and key not in IMPLIED for key in keys) for keys in left]
    named = [any(key in matcher.names for key in keys) for keys in left]
    shared = _shared(a, b, matcher)
    opposed, changed = a.main.positive != b.main.positive, a.changed or b.changed
    same_wording = a.main.attribute == b.main.attribute != ""
    assert one.vector is not None and other.vector is not None
    leanings = 1 / (1 + np.exp(-np.array([one.vector, other.vector]) @ directions[:-1] - directions[-1]))
    gaps = np.abs(leanings[0] - leanings[1])
    return np.array(
        [
            1,
            *(3 * matcher.cosine, matcher.cosine * matcher.across_languages, 6 * max(matcher.cosine - 0.75, 0)),
            *(shared > 0, shared > 1, all(left), not any(left), min(len(left[0]) + len(left[1]), 6) / 3),
            2 * matcher.closeness(*left) if all(left) else 0,
            *(all(left) and matcher.contrast(*left), all(known), any(known), all(named), any(named)),
            *(any(unread), all(unread), same_wording, same_wording and all(left), _parallel(matcher)),
            *(opposed, changed, opposed and changed, changed and shared > 0, opposed and shared > 0, a.also or b.also),
            one.category == other.category,
            *(one.category == other.category == name for name in ("identity", "preference", "style")),
            *(2 * gaps),
            *(2 * gaps * (shared > 0)),
            *leanings.max(axis=0),
        ],
        dtype=np.float32,
    )


def _parallel(matcher: Matcher) -> bool:
    """The same opening words, then a difference: a paraphrase would change the wording, not the object."""
    one, other = (fact.text.lower().split() for fact in matcher.facts)
    return one[:-1] == other[:-1] or one[:2] == other[:2]


def _is_unread(frame: Frame) -> bool:
    return frame.main.attribute in _UNREAD


def _shared(a: Frame, b: Frame, matcher: Matcher) -> int:
    keys = [{key for key in frame.all_keys if key != frame.subject and kind_of(key) != "number"} for frame in (a, b)]
    return min(sum(any(matcher.alike(x, y) for y in ys) for x in xs) for xs, ys in (keys, keys[::-1]))


@cache
def _weights() -> dict[str, np.ndarray]:
    with np.load(WEIGHTS, allow_pickle=False) as arrays:
        return dict(arrays)
