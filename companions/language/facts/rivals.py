"""Attributes that hold one value at a time, and what makes two of their values rivals."""

from typing import NamedTuple

from companions.language.facts.concepts import kind_of
from companions.language.facts.frames import Claim, Frame
from companions.language.facts.values import Matcher


class Side(NamedTuple):
    claim: Claim
    frame: Frame

    def of_kind(self, *kinds: str) -> set[str]:
        return {key for key in self.claim.value if kind_of(key) in kinds}


_STYLES = frozenset(
    f"style.{name}" for name in ("length", "register", "units", "degrees", "layout", "candour", "language")
)
_STATES = _STYLES | frozenset({
    "status", "employment", "diet", "faith", "tenure", "hours", "schooling", "shift", "workplace", "household",
    "pronouns",
})  # fmt: skip
_NUMERIC = frozenset({"age", "measure", "birthday"})
_NAMED = frozenset({"home", "job", "employer", "car", "phone", "timezone", "favourite"})
# One can have two of these at once, so it takes "now" or "switched" for one to displace the other.
_WHEN_CHANGED = frozenset({"study", "team", "system", "project", "property"})
SINGLE = _STATES | _NUMERIC | _NAMED | _WHEN_CHANGED | {"name", "nickname", "switch"}

_COMPATIBLE = [
    *({past, present} for past in ("divorced", "separated", "widowed") for present in ("single", "dating")),
    *({"#christian", church} for church in ("#catholic", "#protestant", "#mormon")),
    *({"#atheist", faith} for faith in ("#agnostic", "#jewish", "#buddhist")),
    {"retired", "unemployed"},
]
_PERIODS = frozenset({"#monthly", "#weekly"})
_BROAD_JOBS = frozenset({"#manager", "#director", "#consultant", "#researcher", "#technician", "#driver", "#engineer"})
_SWITCHED_KINDS = ("editor", "browser", "notebook", "database", "indent")
_RELATED_PLACES = 0.3
_UNRELATED_VALUES = 0.55
_RELATED_VALUES = 0.72


def are_rivals(x: Side, y: Side, matcher: Matcher) -> bool:
    a, b = x.claim, y.claim
    changed = x.frame.changed or y.frame.changed
    if not a.value or not b.value or a.value == b.value:
        return False
    if _switched(x, y) or _switched(y, x):
        return True
    if a.attribute != b.attribute or not _same_topic(a, b, matcher):
        return False
    if a.attribute == "exists":
        return True
    if a.attribute == "birthday":
        parts = [_date_parts(side) for side in (x, y)]
        return any(parts[1].get(part, value) != value for part, value in parts[0].items())
    if a.attribute in _NUMERIC:
        return _neither_within(x.of_kind("number"), y.of_kind("number"))
    if a.attribute == "household":
        return changed or ("alone",) in (a.value, b.value)
    if a.attribute in _STATES:
        return {*a.value, *b.value} not in _COMPATIBLE
    if a.attribute in ("name", "nickname"):
        return changed or _different_names(a.value, b.value)
    if a.attribute in _NAMED or (a.attribute in _WHEN_CHANGED and changed):
        return _different_things(x, y, matcher)
    return changed and _only_numbers_differ(x, y, matcher)


def _same_topic(a: Claim, b: Claim, matcher: Matcher) -> bool:
    if a.attribute == "measure":
        # A budget is the same budget whether or not it is called monthly.
        return set(a.topic) - _PERIODS == set(b.topic) - _PERIODS
    return matcher.equal(a.topic, b.topic)


def _date_parts(side: Side) -> dict[str, str]:
    keys = [key for key in side.claim.value if kind_of(key) in ("number", "date")]
    return {"month" if kind_of(key) == "date" else "year" if len(key) == 4 else "day": key for key in keys}


def _neither_within(one: set[str], other: set[str]) -> bool:
    return not (one <= other or other <= one)


def _switched(x: Side, y: Side) -> bool:
    """A switch to Emacs displaces Vim, but not Firefox."""
    if not x.frame.changed or not {x.claim.attribute, y.claim.attribute} <= {"switch", "use", "property", "like"}:
        return False
    return any(
        x.of_kind(kind) and y.of_kind(kind) and not x.of_kind(kind) & y.of_kind(kind) for kind in _SWITCHED_KINDS
    )


def _different_names(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    """Sam may be Samuel, and Ana Ruiz is Ana; but Daniel is not Daniela."""
    short, long = sorted((one[0], other[0]), key=len)
    if short == long:
        return _neither_within(set(one), set(other))
    return not (long.startswith(short) and len(long) - len(short) > 1) and not set(one) & set(other)


def _only_numbers_differ(x: Side, y: Side, matcher: Matcher) -> bool:
    numbers = [side.of_kind("number") for side in (x, y)]
    words = [[key for key in side.claim.value if kind_of(key) != "number"] for side in (x, y)]
    return all(numbers) and all(words) and _neither_within(*numbers) and matcher.equal(*words)


def _different_things(x: Side, y: Side, matcher: Matcher) -> bool:
    a, b, attribute = x.claim.value, y.claim.value, x.claim.attribute
    changed = x.frame.changed or y.frame.changed
    jobs = x.of_kind("job"), y.of_kind("job")
    if attribute == "job" and all(jobs):
        if jobs[0] & jobs[1]:
            return changed and bool(matcher.missing(a, b) and matcher.missing(b, a))
        return changed or not (jobs[0] | jobs[1]) & _BROAD_JOBS
    if matcher.equal(a, b) or (
        matcher.overlap(a, b) and not matcher.contrast(matcher.missing(a, b), matcher.missing(b, a))
    ):
        return False
    named = [
        bool(side.of_kind("carmake", "device", "number")) or bool(matcher.names & set(side.claim.value))
        for side in (x, y)
    ]
    if attribute in ("project", "property"):
        return all(named)
    if attribute == "favourite" and not x.claim.topic:
        return changed
    if attribute == "home" and bool(x.of_kind("nation")) != bool(y.of_kind("nation")):
        # Lisbon is in Portugal, which only the encoder knows.
        return matcher.encoder is not None and matcher.closeness(a, b) < _RELATED_PLACES * (1 + changed)
    if attribute in ("employer", "car", "phone") and not changed:
        described = [any(kind_of(key) in ("thing", "colour") for key in side.claim.value) for side in (x, y)]
        makes = [bool(side.of_kind("carmake", "device")) for side in (x, y)]
        if (any(described) and named[0] != named[1]) or (
            makes[0] != makes[1] and min(len(a), len(b)) == 1 == max(len(a), len(b)) and not all(named)
        ):
            return False  # "a bank" may be Acme
    if attribute == "home" or all(map(kind_of, a + b)) or (all(named) and not matcher.across_languages):
        return True
    if matcher.encoder is None:
        return all(named) or not matcher.across_languages
    if changed or all(named):
        return matcher.closeness(a, b) < _RELATED_VALUES
    # The encoder is poor at rare words, so a low cosine is no proof that one does not translate the other.
    unknown = matcher.across_languages and not any(map(kind_of, a + b))
    return not unknown and max(matcher.closeness(a, b), matcher.cosine - 0.1) < _UNRELATED_VALUES
