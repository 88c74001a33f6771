"""Same, replaces, or both? Every rule behind this is symmetric, and in doubt both facts stay."""

from collections.abc import Sequence
from enum import Enum

import numpy as np

from companions.language.encoder import Encoder
from companions.language.facts.arbiter import arbitrate
from companions.language.facts.conflicts import conflict, same_subject
from companions.language.facts.frames import SELF, Fact, Frame
from companions.language.facts.rivals import SINGLE
from companions.language.facts.sameness import same_partner, say_the_same
from companions.language.facts.values import Matcher
from companions.language.terms import fold

_NEAREST = 6
_FAINT = 0.25
_RELATED = 0.45
_WORTH_ASKING = 0.6
# Claims that can clash without sharing an attribute or a word.
_AREAS = {
    "job": "work", "role": "work", "employer": "work", "employment": "work", "status": "people", "exists": "people",
    "diet": "food", "consume": "food", "switch": "goods", "use": "goods", "own": "goods", "car": "goods",
    "phone": "goods", "property": "goods",
}  # fmt: skip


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
    nearest = {int(index) for index in np.argsort(-cosines)[:_NEAREST] if cosines[index] >= _FAINT}
    text, cues = _bare(new.text), _cues(new.frame)
    single = {claim.attribute for claim in new.frame.claims} & SINGLE
    vectors: dict[str, np.ndarray] = {}
    verdicts = []
    for index, fact in enumerate(known):
        if fact.text == new.text or (text and abs(len(fact.text) - len(text)) < 8 and _bare(fact.text) == text):
            verdicts.append(Verdict.SAME)
        elif index in nearest or not cues.isdisjoint(_cues(fact.frame)):
            # Only rivals and the nearest few are worth the encoder's time.
            rival = fact.frame.subject == new.frame.subject and any(c.attribute in single for c in fact.frame.claims)
            matcher = Matcher(new, fact, float(cosines[index]), encoder if index in nearest or rival else None, vectors)
            verdicts.append(_compare(new, fact, matcher))
        else:
            verdicts.append(Verdict.BOTH)
    return verdicts


def _compare(one: Fact, other: Fact, matcher: Matcher) -> Verdict:
    a, b, cosine = one.frame, other.frame, matcher.cosine
    if a.past != b.past:
        # "I used to smoke" ends "I smoke", and says nothing of anything else.
        ended = (a if a.past else b).changed and not (a.listed and b.listed) and same_subject(a, b)
        return Verdict.REPLACES if ended and say_the_same(a, b, matcher) else Verdict.BOTH
    if not a.past and not (a.listed and b.listed) and conflict(one, other, matcher):
        return Verdict.REPLACES
    if not same_subject(a, b):
        return Verdict.SAME if same_partner(a, b) or same_partner(b, a) else Verdict.BOTH
    if say_the_same(a, b, matcher):
        return Verdict.SAME
    if label := arbitrate(matcher):
        return Verdict(label)
    return Verdict.UNSURE if _doubtful(a, b, cosine) else Verdict.BOTH


def _doubtful(a: Frame, b: Frame, cosine: float) -> bool:
    if a.main.attribute == b.main.attribute and a.main.attribute in SINGLE and a.main.topic == b.main.topic:
        return True
    # Two likes or two allergies whose values are both in the table of concepts are simply two.
    known = all(key.startswith("#") for key in a.main.value + b.main.value) and not set(a.main.value) & set(
        b.main.value
    )
    if known and a.main.attribute == b.main.attribute != "" and not (a.changed or b.changed):
        return False
    return cosine >= (_RELATED if a.changed or b.changed else _WORTH_ASKING)


def _cues(frame: Frame) -> set[str]:
    """Two facts that share none of these, and are not near in meaning, have nothing to do with each other."""
    cues = {key.lstrip("#")[:3] for key in frame.all_keys}
    for claim in frame.claims:
        if claim.attribute in SINGLE or claim.attribute in _AREAS or not claim.value:
            cues.add("@" + _AREAS.get(claim.attribute, claim.attribute))
    if frame.subject != SELF:
        cues.add("@people")
    return cues


def _bare(text: str) -> str:
    return fold(text).strip(" .!¡")


def _cosines(new: Fact, known: Sequence[Fact]) -> np.ndarray:
    cosines = np.zeros(len(known), dtype=np.float32)
    if new.vector is not None:
        for index, fact in enumerate(known):
            if fact.vector is not None and fact.vector.shape == new.vector.shape:
                cosines[index] = fact.vector @ new.vector
    return cosines
