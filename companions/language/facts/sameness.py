"""When one claim tells what another does. A wrong merge fakes a consensus, so anything that tells them apart wins."""

from companions.language.concepts import included_in, kind_of
from companions.language.facts import relations
from companions.language.facts.frames import Claim
from companions.language.facts.values import Matcher

PARTNERS = included_in("#partner") | {"#partner"}
# One has so many of these that two unnamed ones are probably two people.
ACQUAINTANCES = frozenset({"#friend", "#colleague", "#cousin", "#neighbour", "#niece", "#nephew", "#aunt", "#uncle"})

# A longer value of these only says more about the same thing: a Toyota Corolla is a Corolla. Olive oil is no olive.
_NARROWED_BY_MORE_WORDS = frozenset({
    "name", "home", "origin", "job", "employer", "team", "school", "studies", "project", "car", "phone", "health",
    "learning", "does", "plays", "birthday", "schedule", "limit", "diet", "workplace", "event", "wants", "visited",
})  # fmt: skip


def same_subject(a: Claim, b: Claim) -> bool:
    if a.who and b.who:
        related = a.subject == b.subject or kind_of(a.subject) == kind_of(b.subject) == "pet"
        related |= {a.subject, b.subject} <= PARTNERS or {a.subject, b.subject} == {"#friend", "#best friend"}
        return related and (set(a.who) <= set(b.who) or set(b.who) <= set(a.who))
    if a.subject != b.subject:
        return a.subject in b.who or b.subject in a.who
    return a.subject not in ACQUAINTANCES or not (a.who or b.who)


def same_claim(a: Claim, b: Claim, matcher: Matcher) -> bool:
    if not _may_agree(a, b, matcher):
        return False
    if a.attribute == "exists":
        return bool(a.who) == bool(b.who) and a.value == b.value
    return a.value == b.value or matcher.same_value(a, b) or is_narrower(a, b, matcher) or is_narrower(b, a, matcher)


def implies(whole: Claim, part: Claim, matcher: Matcher) -> bool:
    """Whoever heard the first has heard the second: "my sister Ana is a vet" tells of a sister."""
    if same_claim(whole, part, matcher):
        return True
    only_exists = part.attribute == "exists" and part.positive and part.time == "now" and not part.value
    there = whole.time == "now" and (whole.positive or whole.attribute != "exists")
    return only_exists and there and whole.subject == part.subject and set(part.who) <= set(whole.who)


def is_narrower(fuller: Claim, plainer: Claim, matcher: Matcher) -> bool:
    if not {fuller.attribute, plainer.attribute} <= _NARROWED_BY_MORE_WORDS | {"nickname"} or not plainer.value:
        return False
    more = matcher.missing(fuller.value, plainer.value)
    if not more or matcher.missing(plainer.value, fuller.value):
        return False
    # "Nurse and pilot" is two jobs, "Monday and Friday" two days, and "York" is not "New York".
    kinds = {kind_of(key) for key in plainer.value} - {"", "place", "carmake", "device", "date"}
    return not any(kind_of(key) in kinds for key in more)


def _may_agree(a: Claim, b: Claim, matcher: Matcher) -> bool:
    over = {"past", "ended"}
    if a.positive != b.positive or not (a.time == b.time or {a.time, b.time} == over):
        return False
    if not relations.agree(a.attribute, b.attribute) or not same_subject(a, b):
        return False
    # Staying in Rome now is not having been there.
    if a.attribute != b.attribute and "stay" in (a.attribute, b.attribute) and a.time != "planned":
        return False
    # Disliking the piano is not the same as not playing it.
    if not a.positive and a.attribute != b.attribute and "likes" in (a.attribute, b.attribute):
        return False
    return not (a.topic and b.topic) or matcher.overlap(a.topic, b.topic) or matcher.equal(a.topic, b.topic)
