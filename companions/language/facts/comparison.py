"""Same, replaces, or both? Every rule here is symmetric, and in doubt both facts stay."""

from collections.abc import Sequence
from enum import Enum

import numpy as np

from companions.language.encoder import Encoder
from companions.language.facts.concepts import kind_of
from companions.language.facts.conflicts import SINGLE, conflict, same_subject
from companions.language.facts.frames import Claim, Fact, Frame
from companions.language.facts.values import Matcher, root
from companions.language.terms import fold

_NEAREST = 6
_RELATED = 0.45
_WORTH_ASKING = 0.6
_PARAPHRASE = 0.85
# Claims that are the same claim when their values are.
_FAMILIES = {
    "plays": "does",
    "consume": "does",
    "use": "does",
    "any": "does",
    "role": "job",
    "car": "own",
    "phone": "own",
    "nickname": "name",
    "prefer": "like",
    "project": "",
    "dwelling": "",
}
# Their value says it all: whatever else the clause holds is colour.
_COMPLETE = frozenset(
    "name age home origin job diet status employment allergy speaks faith favourite birthday study tenure".split()
)


class Verdict(Enum):
    SAME = "same"
    REPLACES = "replaces"
    """The two cannot both be current. Which one wins is the caller's business."""
    BOTH = "both"
    UNSURE = "unsure"
    """To be treated as BOTH, but worth asking an LLM."""


def judge(new: Fact, known: Sequence[Fact], encoder: Encoder | None) -> list[Verdict]:
    """How `new` stands to each known fact."""
    cosines = _cosines(new, known)
    nearest = {int(index) for index in np.argsort(-cosines)[:_NEAREST] if cosines[index] >= _RELATED}
    text, roots = _bare(new.text), {root(key)[:4] for key in _all_keys(new.frame)}
    single = {claim.attribute for claim in new.frame.claims if claim.attribute in SINGLE}
    matcher = Matcher(encoder)
    verdicts = []
    for index, fact in enumerate(known):
        if fact.text == new.text or (text and abs(len(fact.text) - len(new.text)) < 8 and _bare(fact.text) == text):
            verdicts.append(Verdict.SAME)
        elif (
            index in nearest
            or (single and any(claim.attribute in SINGLE for claim in fact.frame.claims))
            or (fact.frame.subject == new.frame.subject and kind_of(new.frame.subject))
            or any(key.lstrip("#")[:4] in roots or key.lstrip("#")[:3] in roots for key in _all_keys(fact.frame))
            or fact.frame.main.attribute == new.frame.main.attribute != "" == "".join(new.frame.main.value)
        ):
            # Only the nearest few are worth the encoder's time.
            close = index in nearest or any(claim.attribute in single for claim in fact.frame.claims)
            matcher.encoder = encoder if close else None
            matcher.across_languages = new.frame.language != fact.frame.language
            matcher.names = frozenset(new.frame.names + fact.frame.names)
            verdicts.append(_compare(new, fact, float(cosines[index]), matcher))
        else:
            verdicts.append(Verdict.BOTH)
    return verdicts


def _compare(one: Fact, other: Fact, cosine: float, matcher: Matcher) -> Verdict:
    a, b = one.frame, other.frame
    doubt = Verdict.UNSURE if cosine >= _WORTH_ASKING else Verdict.BOTH
    if a.past != b.past:
        return Verdict.BOTH
    if not a.past and not (a.listed and b.listed) and conflict(one, other, matcher):
        return Verdict.REPLACES
    if not same_subject(a, b):
        return Verdict.BOTH
    if _same_claims(a, b, matcher) or _paraphrase(a, b, cosine, matcher):
        return Verdict.SAME
    rivals = a.main.attribute == b.main.attribute and a.main.attribute in SINGLE
    return Verdict.UNSURE if rivals and a.main.topic == b.main.topic else doubt


def _same_claims(a: Frame, b: Frame, matcher: Matcher) -> bool:
    if not a.claims or not b.claims:
        return False
    return all(any(_same_claim(x, y, a, b, matcher) for y in _stated(b)) for x in _stated(a)) and all(
        any(_same_claim(x, y, a, b, matcher) for x in _stated(a)) for y in _stated(b)
    )


def _stated(frame: Frame) -> list[Claim]:
    """The claims, less the value that a move left behind."""
    return [frame.main, *(claim for claim in frame.claims[1:] if claim.attribute != "any")]


def _same_claim(x: Claim, y: Claim, a: Frame, b: Frame, matcher: Matcher) -> bool:
    family = _FAMILIES.get(x.attribute, x.attribute)
    if x.positive != y.positive or family != _FAMILIES.get(y.attribute, y.attribute):
        return False
    if not matcher.equal(x.topic, y.topic):
        return False
    if family == "name":
        return x.value == y.value
    if family == "exists":
        return x.value == y.value and bool(a.who) == bool(b.who) and not matcher.contrast(*_differences(a, b, matcher))
    if family.startswith("style."):
        return matcher.equal(x.value, y.value) and not matcher.contrast(*_differences(a, b, matcher))
    if not x.value or not y.value:
        return False
    if "car" in (x.attribute, y.attribute) or "phone" in (x.attribute, y.attribute):
        return any(
            all(kind_of(key) in ("carmake", "device", "colour") or key in a.names + b.names for key in extra)
            and not other
            for extra, other in _both_ways(matcher.missing(x.value, y.value), matcher.missing(y.value, x.value))
        )
    if family == "job" and (jobs := [key for key in x.value if kind_of(key) == "job"]):
        if jobs == [key for key in y.value if kind_of(key) == "job"]:
            return not matcher.missing(x.value, y.value) or not matcher.missing(y.value, x.value)
    if not matcher.equal(x.value, y.value):
        return False
    only_a, only_b = _differences(a, b, matcher)
    return family in _COMPLETE or not (only_a and only_b and matcher.contrast(only_a, only_b))


def _paraphrase(a: Frame, b: Frame, cosine: float, matcher: Matcher) -> bool:
    """Wording that the grammar does not know can still be the same, if nothing in it tells the two apart."""
    if cosine < _PARAPHRASE or a.main.positive != b.main.positive:
        return False
    if a.main.attribute and b.main.attribute:
        return False
    only_a, only_b = _differences(a, b, matcher)
    if any(key in matcher.names or kind_of(key) for key in only_a + only_b):
        return False
    return not (only_a and only_b) or matcher.closeness(only_a, only_b) >= 0.7


def _differences(a: Frame, b: Frame, matcher: Matcher) -> tuple[list[str], list[str]]:
    return matcher.missing(a.keys, _all_keys(b)), matcher.missing(b.keys, _all_keys(a))


def _both_ways(one: list[str], other: list[str]) -> tuple[tuple[list[str], list[str]], ...]:
    return (one, other), (other, one)


def _all_keys(frame: Frame) -> tuple[str, ...]:
    return (
        frame.keys
        + frame.who
        + frame.main.value
        + frame.main.topic
        + ((frame.subject,) if kind_of(frame.subject) else ())
    )


def _bare(text: str) -> str:
    return fold(text).strip(" .!¡")


def _cosines(new: Fact, known: Sequence[Fact]) -> np.ndarray:
    cosines = np.zeros(len(known), dtype=np.float32)
    if new.vector is not None:
        for index, fact in enumerate(known):
            if fact.vector is not None and fact.vector.shape == new.vector.shape:
                cosines[index] = fact.vector @ new.vector
    return cosines
