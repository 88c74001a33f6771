"""Joins facts to a person's memories: the same one again, a new one, or one that replaces another.

Comparing may call a model, so it is planned outside the lock (`plan_joins`) and written inside it (`apply_joins`).
"""

import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from companions.accounts.locking import Stale, raise_counter
from companions.accounts.models import Category, Person
from companions.conversations.models import Companion, Message
from companions.language.encoder import Encoder
from companions.language.facts import Fact, Verdict
from companions.memories.models import Memory, Observation
from companions.memories.notebook import fact_of, notebook_of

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


@dataclass
class _Known:
    fact: Fact
    pk: int | None = None  # None until a memory that is new in this plan is saved
    by_hand: bool = False


@dataclass(frozen=True)
class Plan:
    memory_revision: int
    joins: list[tuple[Statement, _Known, list[_Known]]]


def plan_joins(person: Person, statements: Sequence[Statement], judge: Judge, *, without: Memory | None = None) -> Plan:
    """`without` is a memory that will be gone by the time the plan is applied."""
    notebook = notebook_of(person).entries if statements else ()
    entries = [entry for entry in notebook if not entry.note and (without is None or entry.pk != without.pk)]
    # Current ones first, so that a fact which matches two memories joins the one still in use.
    known = [_Known(e.fact, e.pk, e.by_hand) for e in sorted(entries, key=lambda entry: not entry.current)]
    joins: list[tuple[Statement, _Known, list[_Known]]] = []
    for statement in statements:
        # Against a memory that this message has just restated, the message's own wording counts: it may list both.
        restated = {
            id(target): said.fact for said, target, _ in joins if said.message and said.message is statement.message
        }
        facts = [restated.get(id(one), one.fact) for one in known]
        verdicts = list(judge(statement.fact, facts))
        rivals = {n for n, verdict in enumerate(verdicts) if verdict is Verdict.REPLACES}
        same = (one for one, verdict in zip(known, verdicts, strict=True) if verdict is Verdict.SAME)
        if target := next((one for one in same if not _drops_typed_detail(statement, one)), None):
            if target.fact.text != statement.fact.text:
                # What contradicts the memory contradicts it in these words too.
                rivals |= {n for n, verdict in enumerate(judge(target.fact, facts)) if verdict is Verdict.REPLACES}
        else:
            known.append(target := _Known(statement.fact, by_hand=statement.message is None))
        joins.append((statement, target, [known[n] for n in sorted(rivals) if known[n] is not target]))
    return Plan(person.memory_revision, joins)


def _is_plainer(one: Fact, other: Fact) -> bool:
    return len(one.frame.keys) < len(other.frame.keys)


def _drops_typed_detail(statement: Statement, known: _Known) -> bool:
    """A detail that the person typed in must neither be lost nor rise on the evidence for the plain fact."""
    if statement.message is None:
        return not known.by_hand and _is_plainer(known.fact, statement.fact)
    return known.by_hand and _is_plainer(statement.fact, known.fact)


def apply_joins(person: Person, plan: Plan, encoder: Encoder | None) -> list[Memory]:
    """The memory of each statement. Under the person's lock."""
    if not plan.joins:
        return []
    if person.memory_revision != plan.memory_revision:
        raise Stale
    joined = []
    for statement, target, rivals in plan.joins:
        memory = person.memories.get(pk=target.pk) if target.pk else create_memory(person, statement, encoder)
        target.pk = memory.pk
        if _should_reword(memory, statement):
            for name, value in _wording(statement.fact, encoder).items():
                setattr(memory, name, value)
        opposed = person.memories.filter(pk__in=[rival.pk for rival in rivals]).exclude(coexists_with=memory)
        _observe(memory, statement, list(opposed) if rivals else [])
        joined.append(memory)
    raise_counter(person, "memory_revision")
    return joined


def _should_reword(memory: Memory, statement: Statement) -> bool:
    """A second hearer of "I live in Lisbon" is no witness to the first one's "with Ana", and must not spread it."""
    if statement.message is None or not _is_plainer(statement.fact, fact_of(memory)):
        return False
    casts = set(memory.observations.exclude(session=None).values_list("cast_key", flat=True))
    return len(casts) == 1 and statement.message.conversation.cast_key not in casts


def _wording(fact: Fact, encoder: Encoder | None) -> dict[str, Any]:
    vector = fact.vector.astype("float32").tobytes() if encoder and fact.vector is not None else b""
    by = encoder.name if encoder and vector else ""
    return {"text": fact.text, "frame": fact.frame.to_json(), "vector": vector, "encoder": by}


def create_memory(person: Person, statement: Statement, encoder: Encoder | None, *, note: str = "") -> Memory:
    return person.memories.create(
        uid=statement.uid,
        category=Category.SENSITIVE if note else statement.fact.category,
        note=note,
        metadata=statement.metadata,
        said_at=statement.at,
        **_wording(statement.fact, encoder),
    )


def _observe(memory: Memory, statement: Statement, rivals: Sequence[Memory]) -> None:
    """What was said last wins, whatever the order of arrival. At the same instant, what arrives last does."""
    at = statement.at
    for rival in rivals:
        rival.contradicted_at = max(rival.contradicted_at or at, at)
        rival.observations.filter(said_at__lte=at).update(superseded=True)
        if rival.said_at <= at and rival.status == Memory.Status.CURRENT:
            rival.status, rival.replaced_by = Memory.Status.REPLACED, memory
        rival.to_review = True
        rival.save(update_fields=["contradicted_at", "status", "replaced_by", "to_review"])

    latest = max(rivals, key=lambda rival: rival.said_at, default=None)
    if latest:
        memory.contradicted_at = max(memory.contradicted_at or latest.said_at, latest.said_at)
        memory.observations.filter(said_at__lt=latest.said_at).update(superseded=True)
    memory.said_at = max(memory.said_at, at)
    outdated = memory.contradicted_at is not None and at < memory.contradicted_at
    if not outdated:
        memory.status, memory.replaced_by = Memory.Status.CURRENT, None
    elif latest and memory.said_at < latest.said_at:
        memory.status, memory.replaced_by = Memory.Status.REPLACED, latest
    # A later wording can show that it is sensitive, or what it is, but not overrule the person's own choice of `other`.
    if statement.fact.category == Category.SENSITIVE or (
        memory.category == Category.OTHER and not memory.observations.filter(session=None).exists()
    ):
        memory.category = statement.fact.category
    memory.metadata = statement.metadata or memory.metadata
    memory.to_review = True
    memory.save()
    record_observations(memory, statement, superseded=outdated)


def record_observations(memory: Memory, statement: Statement, *, superseded: bool = False) -> None:
    message = statement.message
    witnesses: list[dict[str, Any]] = [{"companion": statement.companion, "origin": statement.origin}]
    if message:
        witnesses = [
            {
                "companion_id": companion_id,
                "session": message.session.uid,
                "cast_key": message.conversation.cast_key,
                "message": message,
                "message_number": message.number,
            }
            for companion_id in message.conversation.cast_ids
        ]
    shared = {"person_id": memory.person_id, "memory": memory, "text": statement.fact.text, "said_at": statement.at}
    # A message that says the same thing twice is heard once.
    Observation.objects.bulk_create(
        [Observation(**shared, **witness, superseded=superseded) for witness in witnesses], ignore_conflicts=True
    )
