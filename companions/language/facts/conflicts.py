"""When two facts cannot both be current: one home at a time, but many allergies."""

from itertools import product

from companions.language.facts.concepts import kind_of
from companions.language.facts.frames import SELF, Claim, Fact, Frame
from companions.language.facts.values import Matcher

_ONE_STYLE = frozenset("style." + name for name in "length register units layout candour language".split())
SINGLE = _ONE_STYLE | frozenset(
    """name nickname age birthday home job role employer employment study status diet faith team car phone system tenure
    timezone pronouns favourite measure style.emoji style.humour style.swearing style.jargon""".split()
)
_PARTNERS = frozenset({"#wife", "#husband", "#partner", "#girlfriend", "#boyfriend", "#fiance"})
_ONE_NAME = _PARTNERS | {"#boss", "#best friend"}
# One has so many of these that two unnamed ones are probably two people.
_MANY = frozenset({"#friend", "#colleague", "#cousin", "#neighbour", "#niece", "#nephew", "#aunt", "#uncle"})
_BROADER = {
    "#child": {"#son", "#daughter", "#baby", "#twin"},
    "#sibling": {"#sister", "#brother"},
    "#partner": _PARTNERS,
}
_COMPATIBLE = (
    {"divorced", "single"},
    {"divorced", "dating"},
    {"widowed", "single"},
    {"widowed", "dating"},
    {"dating", "engaged"},
    {"retired", "unemployed"},
)
_STATUS_OF = {
    "#wife": "married",
    "#husband": "married",
    "#fiance": "engaged",
    "#girlfriend": "dating",
    "#boyfriend": "dating",
    "#partner": "dating",
}
# What quitting, selling or leaving something can end. One can give up coffee and still love it.
_ENDABLE = frozenset(
    "any home dwelling job role employer study learning plays consume own use car phone system project team diet faith".split()
) | {""}
_OWNED = frozenset({"own", "car", "phone", "system", "use"})
_RELATED_PLACES = 0.55
_RELATED_VALUES = 0.72


def same_subject(a: Frame, b: Frame) -> bool:
    if a.subject != b.subject and not ({a.subject, b.subject} <= _PARTNERS and _one_partner(a, b)):
        return False
    if a.who and b.who:
        return set(a.who) <= set(b.who) or set(b.who) <= set(a.who)
    return a.subject not in _MANY or not (a.who or b.who)


def _one_partner(a: Frame, b: Frame) -> bool:
    return "#partner" in (a.subject, b.subject) and bool(a.who) and a.who == b.who


def conflict(one: Fact, other: Fact, matcher: Matcher) -> bool:
    a, b = one.frame, other.frame
    if _household_conflict(a, b) or _household_conflict(b, a):
        return True
    if not same_subject(a, b) or (a.subject in _MANY and not a.who):
        return False
    for x, y in product(a.claims, b.claims):
        if x.positive != y.positive:
            held, denied = (x, y) if x.positive else (y, x)
            if _denies(denied, held, b if x.positive else a, a if x.positive else b, matcher):
                return True
        elif x.positive and not (a.also or b.also):
            if _out_of_work(x, y) or _out_of_work(y, x):
                return True
            if _attribute(x, one) == _attribute(y, other) and _rivals(_attribute(x, one), x, y, a, b, matcher):
                return True
    return False


def _attribute(claim: Claim, fact: Fact) -> str:
    """ "I'm a ..." with a word that the table lacks is taken for a job if it is filed as identity and is no other kind."""
    if claim.attribute == "role" and fact.category == "identity" and not any(map(kind_of, claim.value)):
        return "job" if claim.value and claim.value[-1].endswith(_TRADE_ENDINGS) else "role"
    return claim.attribute


_TRADE_ENDINGS = (
    "ologist",
    "ician",
    "ist",
    "smith",
    "keeper",
    "maker",
    "worker",
    "officer",
    "operator",
    "assistant",
    "ologo",
    "ologa",
    "ero",
    "era",
    "dor",
    "dora",
    "ologue",
    "iste",
    "icien",
    "icienne",
    "ier",
    "iere",
    "teur",
    "trice",
)


def _household_conflict(a: Frame, b: Frame) -> bool:
    """Conflicts between facts whose subjects differ: no pets and a new dog, single and a wife."""
    x, y = a.main, b.main
    if x.attribute == "exists" and not x.positive and y.positive and kind_of(b.subject):
        if a.subject == "#pet" and kind_of(b.subject) == "pet" or b.subject in _BROADER.get(a.subject, ()):
            return not a.who
    if b.subject not in _ONE_NAME or not y.positive:
        return False
    if (
        a.subject == SELF
        and x.attribute == "status"
        and x.positive
        and b.subject in _STATUS_OF
        and y.attribute == "exists"
    ):
        return x.value == ("single",) or (x.value == ("divorced",) and _STATUS_OF[b.subject] == "married")
    both_named = x.attribute == y.attribute == "exists" and x.positive and bool(a.who and b.who)
    alike = a.subject == b.subject or {a.subject, b.subject} <= _PARTNERS
    return (
        both_named
        and alike
        and not set(a.who) & set(b.who)
        and not (a.also or b.also)
        and (a.subject != "#best friend" or a.changed or b.changed)
    )


def _denies(denied: Claim, held: Claim, denier: Frame, holder: Frame, matcher: Matcher) -> bool:
    if denied.attribute == "exists":
        return denier.subject != SELF
    if denied.attribute.startswith("style."):
        return (
            denied.attribute == held.attribute
            and denied.value == held.value
            and not matcher.contrast(denier.keys, holder.keys)
        )
    if denied.attribute in ("like", "prefer"):
        if denied.attribute == held.attribute or (denied.attribute, held.attribute) == ("like", "favourite"):
            return matcher.equal(denied.value, held.value)
        return False
    if denied.attribute == "any" or (denied.attribute in ("", "consume", "plays", "use", "own") and denier.changed):
        return held.attribute in _ENDABLE and _ends(denied, holder, matcher)
    related = {denied.attribute, held.attribute}
    if len(related) == 1 or related <= _OWNED or related == {"job", "role"}:
        if denied.attribute == "":
            return matcher.equal(denied.value, held.value)
        return matcher.equal(denied.topic, held.topic) and matcher.covers(held.value + _sort_of(held), denied.value)
    return False


def _ends(denied: Claim, holder: Frame, matcher: Matcher) -> bool:
    held = holder.keys + holder.main.value + _sort_of(holder.main)
    if matcher.covers(held, denied.value):
        return True
    # "I quit Acme after a row": what comes first is what ended, if the other fact is about just that.
    head = denied.value[: len(holder.main.value)]
    return (
        bool(head)
        and denied.attribute == "any"
        and matcher.equal(head, holder.main.value)
        and not any(kind_of(key) in ("time", "number", "place") for key in denied.value[len(head) :])
    )


def _sort_of(claim: Claim) -> tuple[str, ...]:
    return ("#" + claim.attribute,) if claim.attribute in ("car", "phone") else ()


def _out_of_work(x: Claim, y: Claim) -> bool:
    return (
        x.attribute == "employment"
        and x.value != ("employed",)
        and (y.attribute == "employer" or (y.attribute == "job" and x.value == ("retired",) and False))
    )


def _rivals(attribute: str, x: Claim, y: Claim, a: Frame, b: Frame, matcher: Matcher) -> bool:
    """Two different values of an attribute that has one at a time."""
    if attribute == "exists":
        return bool(x.value and y.value) and x.value != y.value
    if (
        attribute not in SINGLE
        or attribute == "role"
        or not x.value
        or not y.value
        or not matcher.equal(x.topic, y.topic)
    ):
        return False
    if attribute in ("age", "measure", "birthday"):
        return any(
            _of_kind(x, kind) and _of_kind(y, kind) and _of_kind(x, kind) != _of_kind(y, kind)
            for kind in ("number", "date")
        )
    if attribute in ("status", "employment"):
        return x.value != y.value and {x.value[0], y.value[0]} not in _COMPATIBLE
    if attribute in ("name", "nickname", "pronouns"):
        return not any(
            p.startswith(q) or q.startswith(p) for p in x.value for q in y.value if min(len(p), len(q)) > 2 or p == q
        ) or (attribute != "name" and x.value != y.value and (a.changed or b.changed))
    if attribute in _ONE_STYLE:
        return x.value != y.value and not matcher.contrast(
            matcher.missing(a.keys, b.keys), matcher.missing(b.keys, a.keys)
        )
    if attribute in ("study", "team", "system") and not (a.changed or b.changed):
        return False
    if attribute == "faith":
        return x.value != y.value and not {"#christian", "#agnostic"} & {*x.value, *y.value}
    if attribute == "favourite" and not x.topic:
        return False
    if attribute == "job" and _of_kind(x, "job") and _of_kind(y, "job"):
        return not _of_kind(x, "job") & _of_kind(y, "job") and not (
            {*x.value, *y.value} & _BROAD_JOBS and not (a.changed or b.changed)
        )
    if matcher.overlap(x.value, y.value) and not matcher.contrast(
        matcher.missing(x.value, y.value), matcher.missing(y.value, x.value)
    ):
        return False
    if matcher.equal(x.value, y.value):
        return False
    if attribute == "home" and bool(_of_kind(x, "nation")) != bool(_of_kind(y, "nation")):
        return matcher.encoder is not None and matcher.closeness(x.value, y.value) < _RELATED_PLACES
    if attribute in ("employer", "car", "phone"):
        named = [
            any(key in frame.names or kind_of(key) in ("carmake", "device") for key in claim.value)
            for claim, frame in ((x, a), (y, b))
        ]
        if named[0] != named[1] and not (a.changed or b.changed):
            return False
    known = all(any(kind_of(key) or key in matcher.names for key in claim.value) for claim in (x, y))
    if known and not matcher.across_languages or all(map(kind_of, x.value + y.value)) or attribute == "home":
        return True
    if matcher.encoder is None:
        return known or not matcher.across_languages
    return matcher.closeness(x.value, y.value) < _RELATED_VALUES


_BROAD_JOBS = frozenset({"#manager", "#director", "#consultant", "#researcher", "#technician", "#driver"})


def _of_kind(claim: Claim, kind: str) -> set[str]:
    return {key for key in claim.value if kind_of(key) == kind}
