"""When two claims cannot both be current: one home at a time, but many allergies."""

from typing import NamedTuple

from companions.language.concepts import included_in, kind_of, with_kinds
from companions.language.facts import relations
from companions.language.facts.frames import SELF, Claim, Frame
from companions.language.facts.sameness import ACQUAINTANCES, PARTNERS, same_subject
from companions.language.facts.values import Matcher

_ONE_NAME = PARTNERS | {"#boss"}
_SEVERAL = ACQUAINTANCES | {"#son", "#daughter", "#child", "#sister", "#brother", "#sibling"}
UNPARTNERED = frozenset({"#single", "#divorced", "#separated", "#widowed"})
_COMPATIBLE = [
    UNPARTNERED,
    *({"#christian", church} for church in ("#catholic", "#protestant", "#mormon")),
    *({"#atheist", faith} for faith in ("#agnostic", "#jewish", "#buddhist")),
]
_KIND_OF_RIVALS = {"diet": "diet", "belief": "faith", "status": "status", "reply_language": "nation"}
_BROAD_JOBS = frozenset({"#manager", "#director", "#consultant", "#researcher", "#technician", "#driver", "#engineer"})
_SWITCHED_KINDS = ("editor", "browser", "notebook", "database", "indent", "system", "tool", "device")
_WHEN = ("time", "date", "number")
_RELATED_VALUES = 0.6


class Side(NamedTuple):
    claim: Claim
    frame: Frame

    def of_kind(self, *kinds: str) -> set[str]:
        return {key for key in self.claim.value if kind_of(key) in kinds}


def conflict(x: Side, y: Side, matcher: Matcher) -> bool:
    """For two claims that are not the same."""
    if {x.claim.time, y.claim.time} == {"planned", "ended"}:
        return _is_called_off(x, y, matcher)
    if "planned" in (x.claim.time, y.claim.time) or (x.claim.time != "now" and y.claim.time != "now"):
        return False
    if _rules_out(x, y, matcher) or _rules_out(y, x, matcher):
        return True
    holding = all(side.claim.positive and side.claim.time == "now" and not side.frame.also for side in (x, y))
    return holding and _are_rivals(x, y, matcher)


def _is_called_off(x: Side, y: Side, matcher: Matcher) -> bool:
    a, b = x.claim, y.claim
    alike = relations.agree(a.attribute, b.attribute) or "event" in (a.attribute, b.attribute)
    named = matcher.overlap(a.value, y.frame.keys) or matcher.overlap(b.value, x.frame.keys)
    return alike and same_subject(a, b) and named


def _rules_out(x: Side, y: Side, matcher: Matcher) -> bool:
    """The first ends, denies or excludes what the second holds."""
    a, b = x.claim, y.claim
    if b.time != "now" or b.attribute in relations.HISTORY:
        return False
    if a.attribute == "exists" and (a.time == "ended" or not a.positive):
        denied_outright = not a.positive and a.subject == b.subject
        # Which dog has died depends on how many are known, and that is for endings.py.
        is_a_kind = b.subject in included_in(a.subject) and not (a.positive and kind_of(a.subject) == "pet")
        included = denied_outright or is_a_kind
        included = included or (a.subject, kind_of(b.subject)) == ("#pet", "pet")
        # Having no family left says nothing against its house; having no dog does, against having one.
        affected = b.attribute == "exists" or a.time == "ended"
        return b.positive and affected and (same_subject(a, b) or (included and not a.who))
    if a.attribute == "status" and a.subject == SELF and b.attribute == "exists" and b.subject in PARTNERS:
        someone_else = bool(x.frame.names and b.who) and not set(x.frame.keys) & set(b.who)
        return b.positive and not someone_else and (a.time == "ended" or not UNPARTNERED.isdisjoint(a.value))
    if not same_subject(a, b) or not b.positive:
        return False
    if a.time != "now":
        return a.positive and _ends(a, b, matcher)
    if not a.positive:
        return _denies(a, b, matcher)
    if a.attribute == "jobless":
        return b.attribute == "employer" or (b.attribute == "job" and not matcher.overlap(b.value, x.frame.keys))
    shunned = with_kinds(a.value)
    if a.attribute == "diet" and not {"#vegan", "#vegetarian"}.isdisjoint(shunned):
        return b.attribute == "does" and bool(set(b.value) & {"#meat", *included_in("#meat")})
    return (a.attribute, b.attribute) == ("avoids", "does") and matcher.overlap(shunned, b.value)


def _ends(over: Claim, held: Claim, matcher: Matcher) -> bool:
    # One can give up coffee and still love it.
    if held.attribute in ("likes", "favourite") and over.attribute not in ("likes", "favourite"):
        return False
    if over.attribute in ("car", "phone") and over.value == ("#" + held.attribute,):
        return True
    if over.time == "past":
        alike = over.attribute == held.attribute or {over.attribute, held.attribute} == {"does", "plays"}
        return alike and matcher.same_value(over, held)
    if over.attribute == "avoids" or held.attribute == "avoids":
        return over.attribute == held.attribute and matcher.same_value(over, held)
    related = relations.agree(over.attribute, held.attribute) or held.attribute not in ("home", "allergy", "speaks")
    return related and (matcher.overlap(with_kinds(over.value), held.value) or matcher.same_value(over, held))


def _denies(denial: Claim, held: Claim, matcher: Matcher) -> bool:
    if denial.attribute in relations.YES_OR_NO:
        return denial.attribute == held.attribute
    liking = [claim.attribute in ("likes", "favourite") for claim in (denial, held)]
    if not relations.agree(denial.attribute, held.attribute) or liking[0] != liking[1]:
        return False
    return matcher.same_value(denial, held) or denial.value == ("#" + held.attribute,)


def _are_rivals(x: Side, y: Side, matcher: Matcher) -> bool:
    a, b, attribute = x.claim, y.claim, x.claim.attribute
    changed = x.frame.changed or y.frame.changed
    if attribute != b.attribute:
        return False
    if attribute == "exists":
        one_place = a.subject == b.subject in _ONE_NAME or {a.subject, b.subject} <= PARTNERS
        two_names = bool(a.who and b.who) and set(a.who).isdisjoint(b.who)
        two_counts = a.subject == b.subject and bool(a.value and b.value) and a.value != b.value
        return (one_place and two_names) or two_counts
    if not same_subject(a, b) or not matcher.equal(a.topic, b.topic) or _may_be_two_people(x, y):
        return False
    if attribute in ("age", "limit", "money"):
        numbers = x.of_kind("number"), y.of_kind("number")
        of_one_thing = attribute == "age" or bool(a.topic) or matcher.overlap(x.frame.keys, y.frame.keys)
        return of_one_thing and _neither_within(*numbers)
    if attribute == "birthday":
        parts = [_date_parts(side) for side in (x, y)]
        return any(parts[1].get(part, value) != value for part, value in parts[0].items())
    if attribute in ("name", "nickname"):
        return changed or _different_names(a.value, b.value)
    if kind := _KIND_OF_RIVALS.get(attribute):
        values = x.of_kind(kind), y.of_kind(kind)
        return _neither_within(*values) and not any(values[0] | values[1] <= both for both in _COMPATIBLE)
    if attribute == "lives_with" and "#alone" in a.value + b.value:
        return True
    if attribute == "schedule":
        # New working hours say nothing of the evening class.
        whats = [[key for key in side.frame.keys if kind_of(key) not in _WHEN and key != "#work"] for side in (x, y)]
        if any(whats) and not matcher.overlap(*whats):
            return False
    if attribute in ("uses", "likes", "owns"):
        return changed and any(x.of_kind(kind) and y.of_kind(kind) for kind in _SWITCHED_KINDS)
    if attribute in relations.ONE_VALUE or (changed and attribute in relations.ONE_VALUE_IF_CHANGED):
        return _different_things(x, y, matcher)
    return False


def _different_things(x: Side, y: Side, matcher: Matcher) -> bool:
    a, b, attribute = x.claim, y.claim, x.claim.attribute
    changed = x.frame.changed or y.frame.changed
    only_a, only_b = matcher.missing(a.value, b.value), matcher.missing(b.value, a.value)
    if attribute == "favourite" and not a.topic:
        return changed
    if matcher.overlap(a.value, b.value):
        return bool(only_a and only_b) and (changed or matcher.contrast(only_a, only_b))
    if attribute == "home" and bool(x.of_kind("nation")) != bool(y.of_kind("nation")):
        return False  # Lisbon is in Portugal.
    if attribute != "favourite" and not changed and bool(x.of_kind("thing")) != bool(y.of_kind("thing")):
        return False  # "A bank" may be Acme, and "a flat" may be in Lisbon.
    if attribute == "job" and not changed and not _BROAD_JOBS.isdisjoint(a.value + b.value):
        return False
    if changed or matcher.contrast(only_a, only_b):
        return True
    if matcher.encoder is None:
        return not matcher.across_languages
    return matcher.closeness(a.words, b.words) < _RELATED_VALUES


def _may_be_two_people(x: Side, y: Side) -> bool:
    """A son of 7 and a son of 12 are brothers, unless a name or a "now" says otherwise."""
    a, b = x.claim, y.claim
    if a.subject not in _SEVERAL or (a.who and b.who) or x.frame.changed or y.frame.changed:
        return False
    ages = [int(key) for claim in (a, b) if claim.attribute == "age" for key in claim.value if key.isdecimal()]
    return len(ages) != 2 or abs(ages[0] - ages[1]) > 1


def _neither_within(one: set[str], other: set[str]) -> bool:
    return not (one <= other or other <= one)


def _date_parts(side: Side) -> dict[str, str]:
    keys = side.of_kind("number", "date")
    return {"month" if kind_of(key) == "date" else "year" if len(key) == 4 else "day": key for key in sorted(keys)}


def _different_names(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    """Sam may be Samuel, and Ana Ruiz is Ana; but Daniel is not Daniela."""
    if not one or not other:
        return False
    short, long = sorted((one[0], other[0]), key=len)
    if short == long:
        return _neither_within(set(one), set(other))
    return not (long.startswith(short) and len(long) - len(short) > 1) and not set(one) & set(other)
