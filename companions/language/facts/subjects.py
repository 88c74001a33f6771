"""Which facts are about a subject that the person names: "Tiago", "my ex", "the divorce"."""

from collections.abc import Sequence

from companions.language.facts.frames import SELF, Fact
from companions.language.facts.sameness import same_subject
from companions.language.facts.values import root
from companions.language.facts.wording import Wording
from companions.language.terms import stems

# "My job" names these, though their words do not hold it.
_WORK = frozenset({"job", "employer", "team", "workplace", "jobless"})


def about_subject(subject: str, facts: Sequence[Fact]) -> set[int]:
    """The positions of those that name it, in any language, and of all others about the same relative or pet."""
    wording, own_stems = Wording(subject), set(stems(subject))
    roots = {root(key.key) for key in wording.keys}
    is_work = bool(wording.search("the_job")) and len(roots) == 1

    def names_it(fact: Fact) -> bool:
        if is_work and fact.frame.subject == SELF and fact.frame.main.attribute in _WORK:
            return True
        by_keys = roots and roots <= {root(key) for key in fact.frame.all_keys}
        return bool(by_keys or (own_stems and own_stems <= set(stems(fact.text))))

    named = {n for n, fact in enumerate(facts) if names_it(fact)}
    claims = (facts[n].frame.main for n in named)
    whom = [one for one in claims if one.subject != SELF and roots & {root(key) for key in (one.subject, *one.who)}]
    return named | {n for n, fact in enumerate(facts) if any(same_subject(one, fact.frame.main) for one in whom)}


def subject_stems(subject: str, facts: Sequence[Fact]) -> set[frozenset[str]]:
    """The sets of stems by which a line names it: its own words, and the name of the relative or pet that it is."""
    roots = {root(key.key) for key in Wording(subject).keys}
    claims = (fact.frame.main for fact in facts)
    names = [" ".join(one.who) for one in claims if root(one.subject) in roots]
    return {frozenset(stems(words)) for words in (subject, *names)} - {frozenset()}
