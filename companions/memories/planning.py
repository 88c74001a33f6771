"""Decides where each new fact belongs: in a memory that is there, in a new one, or in place of another.

Comparing may call a model, so it is done outside the person's lock. `joining.py` writes the result inside it.
"""

import uuid
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, NamedTuple

from django.conf import settings
from django.utils import timezone

from companions.accounts.models import Person
from companions.conversations.models import Companion, Message
from companions.language.encoder import peek_encoder
from companions.language.facts import Fact, Verdict
from companions.language.facts.comparison import adds_to, common_ground, covers, is_fuller
from companions.language.facts.endings import ended_with, may_end_others
from companions.language.facts.extraction import with_current_frames
from companions.language.facts.occasions import Dates
from companions.memories.notebook import notebook_of

Judge = Callable[[Fact, Sequence[Fact]], Sequence[Verdict]]


@dataclass(frozen=True)
class Statement:
    """A fact heard in `message` or, without one, added by hand."""

    fact: Fact
    at: datetime
    message: Message | None = None
    companion: Companion | None = None
    origin: str = ""
    metadata: dict[str, Any] | None = None
    uid: uuid.UUID = field(default_factory=uuid.uuid4)
    dates: Dates = Dates()
    private: bool = False
    imported_at: datetime | None = None
    told_to: frozenset[int | None] = frozenset()
    """The audience that a correction keeps, in place of `companion`."""

    @property
    def hearers(self) -> set[int | None]:
        """None stands for companions at large."""
        if self.message:
            return set(self.message.conversation.cast_ids)
        return set(self.told_to) or {self.companion.pk if self.companion else None}


@dataclass(eq=False)
class Known:
    """A memory as it will be once the joins so far are written."""

    fact: Fact
    hearers: set[int | None]
    typed: bool
    said_at: datetime
    dates: Dates = Dates()
    private: bool = False
    current: bool = True
    pk: int | None = None  # None until a memory that is new in this plan is saved
    new: bool = False
    last_number: int = 0
    """That of the last line that stated it."""

    def was_stated_before(self, line: Message) -> bool:
        return (self.said_at, self.last_number) < (line.said_at, line.number)


class Ending(NamedTuple):
    """The line ends the memory, and may put no other in its place."""

    memory: Known
    line: Message


Further = Callable[[Sequence[Known]], Iterable[Statement]]


class Join(NamedTuple):
    statement: Statement
    memory: Known
    wording: Fact
    rivals: list[Known]
    heard_within: list[Known]
    """Memories that say this and more. Their witnesses have heard it too."""


@dataclass(frozen=True)
class Plan:
    memory_revision: int
    joins: list[Join]
    acquainted: frozenset[int | None] = frozenset()
    """Those who had heard a memory before."""
    endings: Sequence[Ending] = ()


def plan_joins(
    person: Person,
    statements: Sequence[Statement],
    judge: Judge,
    *,
    without: Collection[int] = (),
    in_part: bool = True,
    then: Sequence[Further] = (),
    ending: Callable[[Sequence[Known]], Sequence[Ending]] | None = None,
) -> Plan:
    """`without` are memories that are about to go. A hint that bears out no memory gets no join.

    Without `in_part`, only `judge` decides: a fact never joins a memory that says more or less than it does.
    Each of `then` is given the memories as the statements so far leave them, and gives further statements.
    `ending` is given them last.
    """
    known = _known(person, without) if statements or then or ending else []
    acquainted = frozenset[int | None]().union(*(one.hearers for one in known))
    joins: list[Join] = []
    restated: dict[Known, Fact] = {}

    def every_statement() -> Iterator[Statement]:
        yield from statements
        for further in then:
            yield from further(known)

    for statement in every_statement():
        if not (statement.message and joins and joins[-1].statement.message is statement.message):
            restated = {}
        # Against a memory that this message has just restated, the message's own wording counts: it may list both.
        facts = [restated.get(one, one.fact) for one in known]
        if join := _join(statement, known, facts, judge, in_part=in_part):
            statement = join.statement
            join.rivals.extend(_ended_or_ending(join, [one for one in known if one not in restated]))
            if join.memory not in known:
                known.append(join.memory)
            join.memory.fact, join.memory.current = join.wording, True
            join.memory.said_at = max(join.memory.said_at, statement.at)
            join.memory.dates = statement.dates or join.memory.dates
            join.memory.private |= statement.private
            join.memory.hearers |= statement.hearers
            join.memory.typed |= statement.message is None
            if statement.message and statement.fact.sure:
                join.memory.last_number = max(join.memory.last_number, statement.message.number)
            for rival in join.rivals:
                rival.current &= rival.said_at > statement.at
            restated[join.memory] = statement.fact
            joins.append(join)
    return Plan(person.memory_revision, joins, acquainted, ending(known) if ending else ())


def _known(person: Person, without: Collection[int]) -> list[Known]:
    entries = [entry for entry in notebook_of(person).entries if not entry.note and entry.pk not in without]
    # Current ones first, so that a fact which matches two memories joins the one still in use.
    entries.sort(key=lambda entry: not entry.current)
    facts = with_current_frames([entry.fact for entry in entries], peek_encoder(settings.ENCODER))
    now = timezone.now()
    return [
        Known(
            fact,
            {hearing.companion for hearing in entry.hearings},
            entry.typed,
            min(entry.said_at, now),
            entry.dates,
            entry.private,
            entry.current,
            entry.pk,
            last_number=entry.last_number,
        )
        for entry, fact in zip(entries, facts, strict=True)
    ]


def _ended_or_ending(join: Join, known: Sequence[Known]) -> list[Known]:
    """What rested on the ending that is stated or, for an old line that arrives late, the ending that it rests on."""
    fact, at = join.statement.fact, join.statement.at
    if not (fact.sure and fact.firm):
        return []
    others = [one for one in known if one.current and one is not join.memory]
    earlier = [one for one in others if one.said_at <= at]
    ends = may_end_others(fact)
    found = [earlier[n] for n in sorted(ended_with(fact, [one.fact for one in earlier]))] if ends else []
    for later in (one for one in others if one.said_at > at and may_end_others(one.fact)):
        if 0 in ended_with(later.fact, [fact, *(one.fact for one in earlier)]):
            found.append(later)
    return [one for one in found if one not in join.rivals]


def _in_view_of_dates(statement: Statement, known: Known, verdict: Verdict) -> Verdict:
    """Friday's exam is not last month's. If the line says that it has moved, it takes the other's place."""
    if known.dates.is_expired(statement.at):
        return Verdict.BOTH
    if verdict is Verdict.SAME and statement.dates.expires_at and statement.dates.is_apart_from(known.dates):
        return Verdict.REPLACES if statement.fact.frame.changed else Verdict.BOTH
    return verdict


def _join(
    statement: Statement, known: Sequence[Known], facts: Sequence[Fact], judge: Judge, *, in_part: bool
) -> Join | None:
    fact = statement.fact
    verdicts = [_in_view_of_dates(statement, *pair) for pair in zip(known, judge(fact, facts), strict=True)]
    if not fact.sure and fact.firm and _goes_against(known, verdicts):
        # That it names what is known to hold makes a doubtful ending likely enough.
        return _join(replace(statement, fact=replace(fact, sure=True)), known, facts, judge, in_part=in_part)
    same = [one for one, verdict in zip(known, verdicts, strict=True) if verdict is Verdict.SAME]
    joinable = ((one, wording) for one in same if (wording := _shared_wording(statement, one)))
    memory, wording = next(joinable, (None, fact))
    if not fact.sure:
        return Join(statement, memory, wording, [], []) if memory and memory.current else None

    rivals = {n for n, verdict in enumerate(verdicts) if verdict is Verdict.REPLACES}
    if not fact.firm and _goes_against(known, verdicts):
        return None
    heard_within = []
    if memory and memory.fact.text != fact.text:
        # What contradicts the memory contradicts it in these words too.
        rivals |= {n for n, verdict in enumerate(judge(memory.fact, facts)) if verdict is Verdict.REPLACES}
    elif not memory and in_part:
        standing = [one for n, one in enumerate(known) if one.current and n not in rivals]
        standing = [one for one in standing if _in_view_of_dates(statement, one, Verdict.SAME) is Verdict.SAME]
        wholes = [one for one in standing if covers(one.fact, fact) and not _adds_typed_words(statement, one)]
        if memory := next((one for one in wholes if _adds_no_witness(statement, one)), None):
            wording = memory.fact
        else:
            memory = next((one for one in standing if _may_grow(one, statement) and covers(fact, one.fact)), None)
            heard_within = [one for one in wholes if not memory and not adds_to(fact, one.fact)]
    if not memory:
        hearers = {hearer for one in heard_within if not one.typed for hearer in one.hearers}
        private = any(one.private for one in heard_within)
        memory = Known(fact, hearers, typed=False, said_at=statement.at, private=private, new=True)
    return Join(statement, memory, wording, [known[n] for n in sorted(rivals) if known[n] is not memory], heard_within)


def _goes_against(known: Sequence[Known], verdicts: Sequence[Verdict]) -> bool:
    return any(one.current and verdict is Verdict.REPLACES for one, verdict in zip(known, verdicts, strict=True))


def _shared_wording(statement: Statement, memory: Known) -> Fact | None:
    """The words in which the memory can be told to its new hearers too, or None if joining would lose typed words.

    A second hearer of "I live in Lisbon" is no witness to the first one's "by the river", and must not spread it.
    """
    old, new = memory.fact, statement.fact
    if _adds_typed_words(statement, memory):
        return None
    if _may_grow(memory, statement) and is_fuller(new, old):
        return new
    if _adds_no_witness(statement, memory) or not adds_to(old, new):
        return old
    if memory.typed:
        return None
    # Two that were found the same by their meaning alone have no words to compare.
    return common_ground(old, new) or (None if covers(old, new) else old)


def _adds_no_witness(statement: Statement, memory: Known) -> bool:
    """Its hearers know the memory's words already. Typed words have had no witness, whoever was told them."""
    return statement.hearers <= memory.hearers and not (statement.message and memory.typed)


def _adds_typed_words(statement: Statement, memory: Known) -> bool:
    return statement.message is None and adds_to(statement.fact, memory.fact)


def _may_grow(memory: Known, statement: Statement) -> bool:
    """Fuller words may take the place of a memory's own only if all who heard it hear these too."""
    return statement.fact.sure and not memory.typed and memory.hearers <= statement.hearers
