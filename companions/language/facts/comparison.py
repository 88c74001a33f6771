"""Same, replaces, or both? Every verdict is symmetric, and in doubt both facts stay."""

from collections.abc import Sequence
from dataclasses import replace
from enum import Enum
from itertools import product

import numpy as np

from companions.language.concepts import with_kinds
from companions.language.encoder import Encoder
from companions.language.facts import relations
from companions.language.facts.conflicts import Side, conflict
from companions.language.facts.frames import SELF, Fact, Frame
from companions.language.facts.sameness import implies, is_narrower, same_claim, same_subject
from companions.language.facts.values import Matcher, cosine_of
from companions.language.terms import fold

_NEAREST = 4
_WORTH_ASKING = 0.6
# Claims that can clash without sharing a relation or a word.
_AREAS = {"job": "work", "employer": "work", "jobless": "work", "status": "people", "exists": "people"}


class Verdict(Enum):
    SAME = "same"
    REPLACES = "replaces"
    """The two cannot both be current. Which one wins is the caller's business."""
    BOTH = "both"
    UNSURE = "unsure"
    """To be treated as BOTH, but worth asking an LLM."""


def judge(new: Fact, known: Sequence[Fact], encoder: Encoder | None) -> list[Verdict]:
    """How `new` stands to each known fact."""
    cosines = np.array([cosine_of(new, fact) for fact in known])
    nearest = {int(index) for index in np.argsort(-cosines)[:_NEAREST] if cosines[index] > 0}
    text, cues = _bare(new.text), _cues(new.frame)
    vectors: dict[str, np.ndarray] = {}
    verdicts = []
    for index, fact in enumerate(known):
        if fact.text == new.text or (text and abs(len(fact.text) - len(text)) < 8 and _bare(fact.text) == text):
            verdicts.append(Verdict.SAME)
        elif index in nearest or not cues.isdisjoint(_cues(fact.frame)):
            # Only rivals and the nearest few are worth the encoder's time.
            rival = fact.frame.main.attribute == new.frame.main.attribute in relations.ONE_VALUE
            verdicts.append(
                _compare(new, fact, Matcher(new, fact, encoder if index in nearest or rival else None, vectors))
            )
        else:
            verdicts.append(Verdict.BOTH)
    return verdicts


def covers(whole: Fact, part: Fact) -> bool:
    """Whoever heard the first has heard every claim of the second."""
    if not part.frame.claims or _cues(whole.frame).isdisjoint(_cues(part.frame)):
        return False
    matcher = Matcher(whole, part)
    return all(any(implies(x, y, matcher) for x in whole.frame.claims) for y in part.frame.claims)


def adds_to(fact: Fact, other: Fact) -> bool:
    """Of two facts that share a claim, whether the first's words hold something that the second's do not."""
    if _bare(fact.text) == _bare(other.text):
        return False
    a, b, matcher = fact.frame.main, other.frame.main, Matcher(fact, other)
    # Values that share no word are synonyms or translations, so neither adds to the other.
    own = () if a.attribute and matcher.missing(a.value, b.value) and matcher.missing(b.value, a.value) else a.value
    said = [key for key in fact.frame.keys if key not in a.value] + [*own, *a.who]
    # A hint takes the claim for granted, so its own relation tells little.
    stronger = other.sure and relations.says_more(a.attribute, b.attribute)
    return stronger or bool(matcher.missing(said, other.frame.all_keys))


def is_fuller(fact: Fact, other: Fact) -> bool:
    """Of two facts that are the same, whether the first names its value more exactly, or adds its topic."""
    a, b = fact.frame.main, other.frame.main
    return bool(a.topic and not b.topic) or is_narrower(a, b, Matcher(fact, other))


def common_ground(one: Fact, other: Fact) -> Fact | None:
    """Of two facts that are the same, a wording that holds only what both do. A hint's words are never taken."""
    own = [fact for fact in (one, other) if fact.sure]
    wordings = [*own, *(_put_plainly(fact) for fact in own if fact.frame.plain)]
    return next((fact for fact in wordings if not adds_to(fact, one) and not adds_to(fact, other)), None)


def _put_plainly(fact: Fact) -> Fact:
    claim = fact.frame.main
    return replace(fact, text=fact.frame.plain, frame=replace(fact.frame, keys=claim.value + claim.topic))


def _compare(one: Fact, other: Fact, matcher: Matcher) -> Verdict:
    a, b = one.frame, other.frame
    same = {(x, y) for x, y in product(a.claims, b.claims) if same_claim(x, y, matcher)}
    only_a, only_b = set(a.claims) - {x for x, _ in same}, set(b.claims) - {y for _, y in same}
    if same and not only_a and not only_b:
        # With no plain sentence, the words around the value are the claim: a car's fuel budget is not a film's.
        return Verdict.SAME if a.plain or b.plain or common_ground(one, other) else Verdict.UNSURE
    if not (a.listed and b.listed) and any(
        conflict(Side(x, a), Side(y, b), matcher) for x, y in product(only_a, only_b)
    ):
        return Verdict.REPLACES
    doubtful = matcher.cosine >= _WORTH_ASKING and same_subject(a.main, b.main) and not same
    return Verdict.UNSURE if doubtful else Verdict.BOTH


def _cues(frame: Frame) -> set[str]:
    """Two facts that share none of these, and are not near in meaning, have nothing to do with each other."""
    cues = {key.lstrip("#")[:3] for key in with_kinds(frame.all_keys)}
    for claim in frame.claims:
        if claim.attribute not in ("likes", "wants", "visited", "event") or frame.changed:
            cues.add("@" + _AREAS.get(claim.attribute, claim.attribute))
        if claim.subject != SELF:
            cues.add("@people")
    return cues


def _bare(text: str) -> str:
    return fold(text).strip(" .!¡")
