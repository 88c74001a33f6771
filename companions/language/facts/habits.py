"""What someone reports having or doing again and again is a fact about them, though no line states it."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from datetime import date, timedelta
from typing import NamedTuple

from companions.language.facts import relations
from companions.language.facts.claims import LONGEST_READ, fact_from
from companions.language.facts.frames import SELF, Fact
from companions.language.facts.phrasing import plain_sentence
from companions.language.facts.voice import own_words, speaker_of
from companions.language.guessing import guess_language
from companions.language.reader.doings import mark_doings
from companions.language.reader.heads import Mark
from companions.language.secrets import holds_secret
from companions.language.terms import stems

SITTINGS = 3
WITHIN = timedelta(days=60)
SURE_OF_DOING = 0.5
_SURE_SITTINGS = 2.2
"""The sittings' odds must add up to this, so that three doubtful reports make nothing."""


class Doing(NamedTuple):
    stems: frozenset[str]
    mark: Mark


def doings_in(text: str) -> list[Doing]:
    """In the person's own voice, and one for each thing."""
    if speaker_of(text):
        return []
    marks = sorted(mark_doings(own_words(text)[:LONGEST_READ]), key=lambda mark: mark.confidence)
    found = {frozenset(stems(mark.value)): mark for mark in marks}
    return [Doing(*one) for one in found.items() if one[0]] if found and not holds_secret(text) else []


def is_habit(reports: Sequence[tuple[Hashable, date, Doing]]) -> bool:
    """Each report comes with its sitting and its day. One meal that is told to three companions is still one meal."""
    surest: dict[Hashable, float] = {}
    for sitting, _day, doing in reports:
        surest[sitting] = max(surest.get(sitting, 0), doing.mark.confidence)
    return (
        len(surest) >= SITTINGS and sum(surest.values()) >= _SURE_SITTINGS and len({day for _, day, _ in reports}) > 1
    )


def habit_of(doing: Doing, said_in: Sequence[str], version: int) -> Fact:
    """It says no "often", since each witness may have heard of it only once. It displaces no memory."""
    mark = replace(doing.mark, language=guess_language(" ".join(text[:200] for text in said_in)))
    as_claim, text = replace(mark, relation="does"), plain_sentence(mark)
    fact = fact_from(plain_sentence(as_claim), [as_claim], version)
    return replace(fact, text=text, frame=replace(fact.frame, plain=text), firm=False)


def names(fact: Fact, thing: frozenset[str]) -> bool:
    claim = fact.frame.main
    return claim.subject == SELF and thing == set(stems(claim.words))


def allows_habit(fact: Fact) -> bool:
    """Of a fact that names the thing. A dislike, an allergy or an ending outweighs any number of reports."""
    claim = fact.frame.main
    return claim.positive and claim.time == "now" and relations.agree(claim.attribute, "does")


def is_shown_by_doing(fact: Fact) -> bool:
    """Having had pizza does not show that one likes it."""
    return fact.frame.main.attribute not in ("likes", "favourite")
