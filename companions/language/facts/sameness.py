"""When two facts say the same thing. A wrong merge fakes a consensus, so anything that tells them apart wins."""

from companions.language.facts.concepts import kind_of
from companions.language.facts.frames import PARTNERS, SELF, Claim, Frame
from companions.language.facts.values import Matcher

# Attributes that are worded differently and mean the same when their values do.
_FAMILIES = {
    "plays": "does", "consume": "does", "use": "does", "any": "does", "switch": "does", "system": "does",
    "role": "job", "car": "own", "phone": "own", "nickname": "name", "prefer": "like", "team": "like",
    "project": "", "dwelling": "",
}  # fmt: skip
# Their value says it all: whatever else the clause holds is colour.
_COMPLETE = frozenset({
    "name", "age", "home", "origin", "job", "diet", "employment", "allergy", "speaks", "faith", "favourite",
    "birthday", "study", "tenure",
})  # fmt: skip
# Verbs that go without saying once their object is there: "writing a novel" is "working on a novel".
IMPLIED = frozenset({"#writing", "#building", "#buy", "#training", "#running", "#work", "#answer", "#launching"})


def say_the_same(a: Frame, b: Frame, matcher: Matcher) -> bool:
    """For two frames about the same subject."""
    if not a.claims or not b.claims:
        return False
    pairs = [[_same_claim(x, y, a, b, matcher) for y in _stated(b)] for x in _stated(a)]
    return all(map(any, pairs)) and all(map(any, zip(*pairs, strict=True)))


def same_partner(a: Frame, b: Frame) -> bool:
    """One fact with two subjects: "I'm married to Raúl" and "Raúl is my husband"."""
    if a.subject != SELF or a.main.attribute != "status" or b.subject not in PARTNERS or b.main.attribute != "exists":
        return False
    status = {"#wife": "married", "#husband": "married", "#fiance": "engaged"}.get(b.subject, "dating")
    return a.main == Claim("status", (status,)) and b.main.positive and a.keys == b.who


def family_of(claim: Claim) -> str:
    return _FAMILIES.get(claim.attribute, claim.attribute)


def _stated(frame: Frame) -> list[Claim]:
    """The claims, less the value that a move left behind."""
    return [frame.main, *(claim for claim in frame.claims[1:] if claim.attribute != "any")]


def _same_claim(x: Claim, y: Claim, a: Frame, b: Frame, matcher: Matcher) -> bool:
    family = family_of(x)
    if x.positive != y.positive or family != family_of(y):
        return False
    if not matcher.equal(x.topic, y.topic):
        return False
    if family == "name":
        return x.value == y.value
    only_a, only_b = differences(a, b, matcher)
    if family == "exists":
        counts = {claim.value or ("1",) for claim in (x, y)}
        return len(counts) == 1 and bool(a.who) == bool(b.who) and not (only_a and only_b and not a.who)
    if family.startswith("style."):
        return x.value == y.value and a.also == b.also and not (a.also and only_a and only_b)
    if not x.value or not y.value:
        return False
    if not (matcher.equal(x.value, y.value) or _one_is_fuller(x, y, matcher)):
        return False
    if family == "status":
        return not any(key in matcher.names for key in only_a + only_b)
    return family in _COMPLETE or not (only_a and only_b and matcher.contrast(only_a, only_b))


def _one_is_fuller(x: Claim, y: Claim, matcher: Matcher) -> bool:
    """A Corolla is a Toyota Corolla and a nurse a registered nurse, but olives are not olive oil."""
    extras = matcher.missing(x.value, y.value), matcher.missing(y.value, x.value)
    if not matcher.overlap(x.value, y.value):
        return False
    extra = extras[0] + extras[1]
    attributes = {x.attribute, y.attribute}
    if attributes <= {"", "project"}:
        return not all(extras) and set(extra) <= IMPLIED
    if all(extras):
        return False
    if attributes & {"car", "phone"}:
        return all(kind_of(key) in ("carmake", "device", "colour") or key in matcher.names for key in extra)
    if attributes == {"job"}:
        return not any(kind_of(key) == "job" for key in extra)
    if attributes == {"condition"}:
        return not any(kind_of(key) in ("health", "private", "number") or key in matcher.names for key in extra)
    if attributes <= {"employer", "team"}:
        return len(extra) == 1 and extra[0] in matcher.names
    if attributes <= {"consume", "plays", "use"} and x.positive:
        return all(kind_of(key) == "time" for key in extra)
    return attributes == {"measure"} and not any(kind_of(key) == "number" for key in extra)


def differences(a: Frame, b: Frame, matcher: Matcher) -> tuple[list[str], list[str]]:
    return matcher.missing(a.keys, b.all_keys), matcher.missing(b.keys, a.all_keys)
