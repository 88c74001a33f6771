"""Writes planned joins: new memories, new observations, and what they replace."""

from collections.abc import Sequence
from dataclasses import asdict, astuple
from datetime import datetime
from typing import Any

from django.utils import timezone

from companions.accounts.locking import Stale, raise_counter
from companions.accounts.models import Category, Person
from companions.conversations.models import Message
from companions.language.encoder import Encoder
from companions.language.facts import Fact
from companions.language.facts.endings import is_ending
from companions.language.facts.relations import OFF_LIMITS
from companions.memories.models import Memory, Observation
from companions.memories.notebook import fact_of
from companions.memories.planning import Join, Known, Plan, Statement


def apply_joins(person: Person, plan: Plan, encoder: Encoder | None) -> list[Memory]:
    """The memory of each statement. Under the person's lock."""
    if not (plan.joins or plan.endings):
        return []
    if person.memory_revision != plan.memory_revision:
        raise Stale
    revision, joined = raise_counter(person, "memory_revision"), []
    for join in plan.joins:
        statement, target, wording, rivals, heard_within = join
        memory = person.memories.get(pk=target.pk) if target.pk else _new_memory(person, statement, encoder)
        if wording.text != memory.text:
            for name, value in _wording(wording, encoder).items():
                setattr(memory, name, value)
        memory.revision, memory.private = revision, memory.private or target.private
        memory.to_review |= _concerns_a_pass(join, plan)
        opposed = person.memories.filter(pk__in=[rival.pk for rival in rivals]) if rivals else Memory.objects.none()
        if rivals or heard_within:
            memory.save()
            _take_witnesses(memory, heard_within)
            opposed = opposed.exclude(coexists_with=memory)
        _observe(memory, statement, list(opposed))
        target.pk = memory.pk
        joined.append(memory)
    for ending in plan.endings:
        assert ending.memory.pk, "a new one was saved above"
        ended = person.memories.get(pk=ending.memory.pk)
        _contradict(ended, ending.line.said_at, revision, Memory.Reason.ENDED, line=ending.line)
    return joined


def _concerns_a_pass(join: Join, plan: Plan) -> bool:
    """One message or one companion makes no consensus, and a pass has little else to note."""
    is_newly_met = not join.statement.hearers <= plan.acquainted
    may_be_agreed = join.memory.pk and len(join.memory.hearers) > 1
    return bool(is_newly_met or may_be_agreed or join.rivals or join.heard_within or not join.statement.message)


def _take_witnesses(memory: Memory, others: Sequence[Known]) -> None:
    if not others:
        return
    evidence = Observation.objects.filter(
        memory__in=[one.pk for one in others], session__isnull=False, superseded=False
    )
    copies = list(evidence)
    for copy in copies:
        copy.pk, copy.memory, copy.text = None, memory, memory.text
        memory.said_at = max(memory.said_at, copy.said_at)
    Observation.objects.bulk_create(copies, ignore_conflicts=True)


def _wording(fact: Fact, encoder: Encoder | None) -> dict[str, Any]:
    vector = fact.vector.astype("float32").tobytes() if encoder and fact.vector is not None else b""
    by = encoder.name if encoder and vector else ""
    return {"text": fact.text, "frame": fact.frame.to_json(), "vector": vector, "encoder": by}


def create_memory(person: Person, statement: Statement, encoder: Encoder | None, *, note: str = "") -> Memory:
    """With no observation yet. The caller ends with `change_memories`."""
    memory = _new_memory(person, statement, encoder, note=note)
    memory.save()
    return memory


def _new_memory(person: Person, statement: Statement, encoder: Encoder | None, *, note: str = "") -> Memory:
    return Memory(
        person_id=person.pk,
        uid=statement.uid,
        category=Category.SENSITIVE if note else statement.fact.category,
        note=note,
        # A subject to avoid is filed under style, so that it is always told, and must not rise for that.
        private=statement.private or statement.fact.frame.main.attribute == OFF_LIMITS,
        metadata=statement.metadata,
        said_at=statement.at,
        **asdict(statement.dates),
        **_wording(statement.fact, encoder),
    )


def _reason(successor: Fact) -> str:
    return Memory.Reason.ENDED if is_ending(successor) else Memory.Reason.CONTRADICTED


def _bring_back_to_arrival(memory: Memory) -> None:
    """Earlier releases stored a line's time even if it lay in the future, where it would win for ever."""
    now = timezone.now()
    if memory.said_at > now:
        memory.said_at = memory.created_at
        memory.observations.filter(said_at__gt=now).update(said_at=memory.created_at)
    if memory.contradicted_at and memory.contradicted_at > now:
        memory.contradicted_at = memory.said_at


def _contradict(
    memory: Memory,
    at: datetime,
    revision: int,
    reason: str,
    successor: Memory | None = None,
    line: Message | None = None,
) -> None:
    if memory.contradicted_at and memory.contradicted_at < at:
        # Taking the earlier line back must no longer revive it.
        memory.ended_by = None
    memory.contradicted_at = max(memory.contradicted_at or at, at)
    memory.observations.filter(said_at__lte=at).update(superseded=True)
    if memory.said_at <= at and memory.status == Memory.Status.CURRENT:
        memory.status, memory.reason, memory.replaced_by = Memory.Status.REPLACED, reason, successor
        memory.ended_by = line
    elif memory.said_at <= at and memory.reason == Memory.Reason.FORGOTTEN:
        memory.replaced_by = successor
    memory.to_review, memory.revision = True, revision
    memory.save()


def _observe(memory: Memory, statement: Statement, rivals: Sequence[Memory]) -> None:
    """What was said last wins, whatever the order of arrival. At the same instant, what arrives last does."""
    at = statement.at
    for one in [*rivals, memory] if memory.pk else rivals:
        _bring_back_to_arrival(one)
    for rival in rivals:
        _contradict(rival, at, memory.revision, _reason(statement.fact), memory)

    latest = max(rivals, key=lambda rival: rival.said_at, default=None)
    if latest:
        memory.contradicted_at = max(memory.contradicted_at or latest.said_at, latest.said_at)
        memory.observations.filter(said_at__lt=latest.said_at).update(superseded=True)
    # A plan that is mentioned again with no date keeps the one that it has.
    tells_as_much = statement.dates.starts_at or (statement.dates and not memory.starts_at)
    if tells_as_much and (at >= memory.said_at or not memory.dates):
        memory.starts_at, memory.ends_at, memory.expires_at = astuple(statement.dates)
    memory.said_at = max(memory.said_at, at)
    outdated = memory.contradicted_at is not None and at < memory.contradicted_at
    if not outdated:
        memory.make_current()
    elif latest and memory.said_at < latest.said_at:
        memory.status, memory.reason, memory.replaced_by = Memory.Status.REPLACED, _reason(fact_of(latest)), latest
        memory.ended_by = None
    # A later wording can show that it is sensitive, or what it is, but not overrule the person's own choice of `other`.
    category = statement.fact.category if statement.fact.sure else memory.category
    if category == Category.SENSITIVE or (category != memory.category == Category.OTHER and not _was_typed(memory)):
        memory.category = category
    memory.metadata = statement.metadata or memory.metadata
    memory.save()
    record_observations(memory, statement, superseded=outdated)


def _was_typed(memory: Memory) -> bool:
    return memory.confirmed_at is not None or memory.observations.filter(session=None).exists()


def record_observations(memory: Memory, statement: Statement, *, superseded: bool = False) -> None:
    message = statement.message
    witnesses: list[dict[str, Any]] = [
        {"companion_id": hearer, "origin": "" if n else statement.origin, "imported_at": statement.imported_at}
        for n, hearer in enumerate(statement.hearers)
    ]
    if message:
        witnesses = [
            {
                "companion_id": companion_id,
                "session": message.session.uid,
                "cast_key": message.conversation.cast_key,
                "message": message,
                "message_number": message.number,
                "imported_at": message.received_at if message.imported else None,
            }
            for companion_id in message.conversation.cast_ids
        ]
    shared = {"person_id": memory.person_id, "memory": memory, "text": statement.fact.text, "said_at": statement.at}
    # A message that says the same thing twice is heard once.
    Observation.objects.bulk_create(
        [Observation(**shared, **witness, superseded=superseded) for witness in witnesses], ignore_conflicts=True
    )
