"""When two facts cannot both be current: one home at a time, but many allergies."""

from itertools import product

from companions.language.facts.concepts import kind_of
from companions.language.facts.frames import ACQUAINTANCES, PARTNERS, SELF, Claim, Fact, Frame
from companions.language.facts.rivals import Side, are_rivals
from companions.language.facts.sameness import IMPLIED
from companions.language.facts.values import Matcher

_ONE_NAME = PARTNERS | {"#boss", "#best friend"}
_SPOUSES = frozenset({"#wife", "#husband"})
_SEVERAL = ACQUAINTANCES | {"#son", "#daughter", "#child", "#sister", "#brother", "#sibling"}
_INCLUDES = {
    "#child": {"#son", "#daughter", "#baby", "#twin"},
    "#sibling": {"#sister", "#brother"},
    "#partner": PARTNERS,
    "#alcohol": {"#wine", "#beer", "#whisky"},
    "#meat": {"#pork", "#beef", "#chicken", "#lamb", "#steak"},
}
# What quitting, selling or leaving something can end. One can give up coffee and still love it.
_ENDABLE = frozenset({
    "any", "home", "dwelling", "job", "role", "employer", "study", "learning", "plays", "consume", "own", "use",
    "car", "phone", "system", "project", "team", "diet", "faith", "switch", "property", "condition",
}) | {""}  # fmt: skip
_OWNED = frozenset({"own", "car", "phone", "system", "use", "switch"})
_TRADE_ENDINGS = (
    "ologist", "ician", "smith", "keeper", "maker", "worker", "officer", "operator", "assistant", "ologo", "ologa",
    "ologue", "icien", "icienne",
)  # fmt: skip


def same_subject(a: Frame, b: Frame) -> bool:
    if a.subject != b.subject:
        return {a.subject, b.subject} <= PARTNERS and "#partner" in (a.subject, b.subject) and a.who == b.who
    if a.who and b.who:
        return set(a.who) <= set(b.who) or set(b.who) <= set(a.who)
    return a.subject not in ACQUAINTANCES or not (a.who or b.who)


def conflict(one: Fact, other: Fact, matcher: Matcher) -> bool:
    a, b = one.frame, other.frame
    if _household_conflict(a, b) or _household_conflict(b, a):
        return True
    if not same_subject(a, b) or (a.subject in ("#friend", "#colleague") and not a.who):
        return False
    for x, y in product(_sides(one), _sides(other)):
        if x.claim.positive != y.claim.positive:
            if _denies(*((y, x) if x.claim.positive else (x, y)), matcher):
                return True
        elif (
            x.claim.positive
            and not (a.also or b.also)
            and not _may_be_two_people(x, y)
            and (_excludes(x, y) or _excludes(y, x) or are_rivals(x, y, matcher))
        ):
            return True
    return False


def _may_be_two_people(x: Side, y: Side) -> bool:
    """A son of 7 and a son of 12 are brothers, unless a name or a "now" says otherwise."""
    a, b = x.frame, y.frame
    if a.subject not in _SEVERAL or (a.who and b.who) or a.changed or b.changed or x.claim.attribute == "exists":
        return False
    ages = [int(key) for side in (x, y) if side.claim.attribute == "age" for key in side.claim.value if key.isdecimal()]
    return len(ages) != 2 or abs(ages[0] - ages[1]) > 1


def _sides(fact: Fact) -> list[Side]:
    return [
        Side(
            _as_job(claim, fact.frame.changed and not fact.frame.names) if fact.category == "identity" else claim,
            fact.frame,
        )
        for claim in fact.frame.claims
    ]


def _as_job(claim: Claim, changed: bool) -> Claim:
    """A trade that the table of concepts lacks still shows by its ending, or by "now": "I'm a farrier now"."""
    unknown = claim.attribute == "role" and 0 < len(claim.value) < 3 and not any(map(kind_of, claim.value))
    if unknown and (changed or any(key.endswith(_TRADE_ENDINGS) for key in claim.value)):
        return Claim("job", claim.value, claim.positive)
    return claim


def _household_conflict(a: Frame, b: Frame) -> bool:
    """Conflicts between facts whose subjects may differ: no pets and a new dog, single and a wife."""
    x, y = a.main, b.main
    if not y.positive or not kind_of(b.subject):
        return False
    if x.attribute == "exists" and not x.positive:
        if a.subject == SELF:
            return bool(set(x.value) & set(b.who))
        return not a.who and (
            b.subject in _INCLUDES.get(a.subject, ()) or (a.subject, kind_of(b.subject)) == ("#pet", "pet")
        )
    if b.subject not in _ONE_NAME or y.attribute != "exists" or not x.positive:
        return False
    if a.subject == SELF and x.attribute == "status" and b.subject in PARTNERS:
        # Leaving Ana says nothing against being with Eva.
        someone_else = bool(a.names and b.who) and not set(a.keys) & set(b.who)
        return not someone_else and (
            x.value == ("single",)
            or (x.value in (("divorced",), ("separated",), ("widowed",)) and b.subject in _SPOUSES)
        )
    if x.attribute != "exists" or not a.who or not b.who or set(a.who) & set(b.who) or a.also or b.also:
        return False
    if a.subject == "#best friend":
        return b.subject == a.subject and (a.changed or b.changed)
    return a.subject == b.subject or {a.subject, b.subject} <= PARTNERS


def _denies(denial: Side, holding: Side, matcher: Matcher) -> bool:
    denied, held = denial.claim, holding.claim
    attributes = {denied.attribute, held.attribute}
    if denied.attribute == "exists":
        # A death ends what someone is and does, and not what is told of them.
        return denial.frame.subject != SELF and bool(held.attribute or not denial.frame.changed)
    if denied.attribute.startswith("style."):
        return len(attributes) == 1 and denied.value == held.value and not (denial.frame.also or holding.frame.also)
    if denied.attribute in ("like", "prefer"):
        opposed = len(attributes) == 1 or (
            denied.attribute == "like" and held.attribute in ("favourite", "prefer", "team")
        )
        return opposed and matcher.equal(denied.value, held.value)
    if attributes == {"consume"} and set(held.value) & _INCLUDES.get("".join(denied.value), set()):
        return True
    if (denied.attribute, denied.value) == ("employment", ("employed",)) and held.attribute == "employer":
        return True
    if denied.attribute == "any" or (denied.attribute in _OWNED | {"", "consume", "plays"} and denial.frame.changed):
        return held.attribute in _ENDABLE and _ends(denied, holding, matcher)
    if attributes == {""}:
        return matcher.equal(denied.value, held.value)
    if len(attributes) == 1 or attributes <= _OWNED or attributes == {"job", "role"}:
        return matcher.equal(denied.topic, held.topic) and matcher.covers(held.value + _sort_of(held), denied.value)
    return False


def _ends(denied: Claim, holding: Side, matcher: Matcher) -> bool:
    held = holding.claim
    keys = holding.frame.keys + held.value + _sort_of(held)
    # Selling the telly does not undo "I once won a quiz on the telly": what ended must be what the fact is about.
    about = [key for key in held.value if key not in IMPLIED][: 1 if held.attribute in ("", "own", "any") else None]
    about += [*holding.frame.names, *_sort_of(held), *held.topic]
    if matcher.covers(keys, denied.value) and not all(kind_of(key) == "time" for key in denied.value):
        return not about or matcher.overlap(about, denied.value)
    # "I quit Acme after a row": what comes first is what ended, if the other fact is about just that.
    head, tail = denied.value[: len(held.value)], denied.value[len(held.value) :]
    if denied.attribute != "any" or not head or any(kind_of(key) in ("time", "place") for key in tail):
        return False
    names = [key for key in denied.value if key in matcher.names and kind_of(key) not in ("date", "nation")]
    return matcher.equal(head, held.value) or (
        held.attribute != "home" and bool(names) and matcher.covers(held.value, names)
    )


def _sort_of(claim: Claim) -> tuple[str, ...]:
    return ("#" + claim.attribute,) if claim.attribute in ("car", "phone") else ()


def _excludes(x: Side, y: Side) -> bool:
    """A state that rules out a claim of another attribute."""
    state, attribute = (x.claim.attribute, *x.claim.value), y.claim.attribute
    if state == ("employment", "retired"):
        return attribute in ("job", "employer") and not set(y.claim.value) & set(x.frame.keys)
    if state == ("employment", "unemployed"):
        return attribute == "employer" or (attribute == "job" and (x.frame.changed or y.frame.changed))
    if state in (("diet", "#vegan"), ("diet", "#vegetarian")):
        return attribute == "consume" and bool(set(y.claim.value) & _INCLUDES["#meat"])
    return False
