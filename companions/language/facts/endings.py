"""What else an ending takes with it: the team with the job, and the flat-share with the boyfriend.

Unlike a conflict this goes one way, and depends on all that is known: leaving one of two jobs ends only that one.
"""

from collections.abc import Sequence

from companions.language.concepts import included_in, kind_of
from companions.language.facts.conflicts import UNPARTNERED
from companions.language.facts.frames import SELF, Claim, Fact
from companions.language.facts.language import languages
from companions.language.facts.sameness import PARTNERS, same_subject
from companions.language.facts.values import Matcher
from companions.language.facts.wording import Wording

_AT_WORK = frozenset({"job", "employer", "team", "workplace"})
_WEEKDAYS = frozenset({"#monday", "#tuesday", "#wednesday", "#thursday", "#friday"})
# "The project is dead" names none, and means the one that is known.
_UNNAMED = {"project": "#project", "team": "#team"}


def is_ending(fact: Fact) -> bool:
    claim = fact.frame.main
    return claim.time in ("ended", "past") or _leaves_work(claim) or _leaves_someone(claim)


def may_end_others(fact: Fact) -> bool:
    return is_ending(fact) or _joins_an_employer(fact) or _goes_full_time(fact)


def ended_with(ending: Fact, known: Sequence[Fact]) -> set[int]:
    """The positions of the known facts that rest on what has ended. A text with other claims too is left alone."""
    held = {n: fact for n, fact in enumerate(known) if fact.frame.main.time == "now" and len(fact.frame.claims) == 1}
    claim = ending.frame.main
    if _leaves_work(claim):
        return _ended_with_work(ending, held)
    if _leaves_someone(claim):
        return _ended_with_someone(ending, {n: fact.frame.main for n, fact in held.items()})
    own = {n: fact for n, fact in held.items() if fact.frame.subject == SELF == claim.subject}
    if _goes_full_time(ending):
        return {n for n, fact in _under(own, "schedule", "limit").items() if _is_part_time(fact)}
    if _joins_an_employer(ending):
        employers = _under(own, "employer").values()
        left_one = len(employers) == 1 and not any(_names(ending, employer) for employer in employers)
        return {*_under(own, "team", "workplace"), *_working_hours(own)} if left_one else set()
    if claim.time != "ended":
        return set()
    if claim.attribute == "school":
        return {*_under(own, "studies"), *(n for n, fact in own.items() if "#student" in fact.frame.main.value)}
    if claim.attribute == "lives_with":
        return _ended_with_sharing(claim, held)
    if claim.value == (_UNNAMED.get(claim.attribute),):
        rivals = _under(own, claim.attribute)
        return set(rivals) if len(rivals) == 1 else {n for n, fact in rivals.items() if _names(ending, fact)}
    return set()


def _under(facts: dict[int, Fact], *relations: str) -> dict[int, Fact]:
    return {n: fact for n, fact in facts.items() if fact.frame.main.attribute in relations}


def _names(fact: Fact, other: Fact) -> bool:
    return Matcher(fact, other).overlap(other.frame.main.value, fact.frame.all_keys)


def _joins_an_employer(fact: Fact) -> bool:
    claim, instead = fact.frame.main, fact.frame.changed and not fact.frame.also
    return instead and claim.positive and (claim.subject, claim.attribute, claim.time) == (SELF, "employer", "now")


def _says(fact: Fact, pattern: str) -> bool:
    return bool(Wording(fact.text, languages().get(fact.frame.language)).search(pattern))


def _goes_full_time(fact: Fact) -> bool:
    claim = fact.frame.main
    holds = (claim.subject, claim.attribute, claim.time) == (SELF, "schedule", "now") and fact.frame.changed
    return holds and claim.positive and _says(fact, "full_time")


def _is_part_time(fact: Fact) -> bool:
    """It says so, or names a weekday that is not worked."""
    claim = fact.frame.main
    return _says(fact, "part_time") or (not claim.positive and not _WEEKDAYS.isdisjoint(claim.value))


def _working_hours(facts: dict[int, Fact]) -> set[int]:
    own = {n: fact for n, fact in _under(facts, "schedule").items() if fact.frame.subject == SELF}
    return {n for n, fact in own.items() if any(_says(fact, one) for one in ("shifts", "full_time", "part_time"))}


def _ended_with_sharing(claim: Claim, held: dict[int, Fact]) -> set[int]:
    """A flatmate who has moved out is none any more, whereas a brother is still a brother."""
    mates = {n: fact.frame.main for n, fact in held.items() if fact.frame.subject == "#roommate"}
    names = {one.who for one in mates.values() if one.who}
    gone = {name for name in names if not set(name).isdisjoint(claim.value)}
    if len(names) < 2 and (gone or "#roommate" in claim.value):
        return {*mates, *(n for n, one in _under(held, "lives_with").items() if one.frame.main.value == ("#roommate",))}
    return {n for n, one in mates.items() if one.who in gone}


def _leaves_work(claim: Claim) -> bool:
    if claim.attribute == "jobless":
        return claim.subject == SELF and claim.positive and claim.time == "now"
    return claim.subject == SELF and claim.attribute in ("job", "employer") and claim.time == "ended"


def _leaves_someone(claim: Claim) -> bool:
    if claim.attribute == "status" and claim.subject == SELF:
        unpartnered = not UNPARTNERED.isdisjoint(claim.value)
        return claim.positive and claim.time == ("now" if unpartnered else "ended")
    return claim.attribute == "exists" and (claim.time == "ended" or not claim.positive)


def _ended_with_work(ending: Fact, held: dict[int, Fact]) -> set[int]:
    claim = ending.frame.main
    work = {n: fact for n, fact in held.items() if fact.frame.subject == SELF and fact.frame.main.attribute in _AT_WORK}
    work |= {n: held[n] for n in _working_hours(held)}
    employers = [fact for fact in work.values() if fact.frame.main.attribute == "employer"]
    if claim.attribute == "jobless" or Wording(claim.words, languages().get(ending.frame.language)).search("the_job"):
        return set(work) if len(employers) < 2 else set()
    if claim.attribute == "job":
        return set()  # A trade that is given up may be a promotion.
    if not employers:
        return set(work)
    if len(employers) == 1 and Matcher(ending, employers[0]).overlap(claim.value, employers[0].frame.main.value):
        # A nurse who leaves one hospital is still a nurse.
        return {n for n, fact in work.items() if fact.frame.main.attribute != "job"}
    return set(work) if len(employers) == 1 and all(kind_of(key) == "thing" for key in claim.value) else set()


def _ended_with_someone(ending: Fact, held: dict[int, Claim]) -> set[int]:
    claim = ending.frame.main
    people = [one for one in held.values() if one.attribute == "exists" and one.positive]
    if claim.attribute == "status":
        names = set(ending.frame.keys)
        partners = [one for one in people if one.subject in PARTNERS]
        gone = [one for one in partners if not (ending.frame.names and one.who) or names & set(one.who)]
        keys = set(PARTNERS) if gone or not partners else set()
        keys |= set(ending.frame.names)
    else:
        none_at_all = not claim.positive and not claim.who
        gone = [one for one in people if same_subject(claim, one) or (none_at_all and one.subject == claim.subject)]
        if claim.subject == "#dog" and not (gone or claim.who):
            dogs = [one for one in people if one.subject in included_in("#dog")]
            gone = dogs if len(dogs) == 1 else []
        keys = {claim.subject, *claim.who}
    keys |= {key for one in gone for key in (one.subject, *one.who)}
    # What was said of "my cat" may be about the one that is left.
    keys -= {one.subject for one in people if one not in gone and one.who}

    def rests_on_them(one: Claim) -> bool:
        if one.subject != SELF:
            return one in gone or (not keys.isdisjoint(one.who) if one.who else one.subject in keys)
        if one.attribute == "status" and UNPARTNERED.isdisjoint(one.value) and not keys.isdisjoint(PARTNERS):
            return True
        return one.attribute in ("lives_with", "status") and not keys.isdisjoint(one.value)

    return {n for n, one in held.items() if one.positive and rests_on_them(one)}
