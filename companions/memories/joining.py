"""Writes planned joins: new memories, new observations, and what they replace."""

from collections.abc import Sequence
from typing import Any

from companions.accounts.locking import Stale, raise_counter
from companions.accounts.models import Category, Person
from companions.language.encoder import Encoder
from companions.language.facts import Fact
from companions.memories.models import Memory, Observation
from companions.memories.planning import Known, Plan, Statement


def apply_joins(person: Person, plan: Plan, encoder: Encoder | None) -> list[Memory]:
    """The memory of each statement. Under the person's lock."""
    if not plan.joins:
        return []
    if person.memory_revision != plan.memory_revision:
        raise Stale
    joined = []
    for statement, target, wording, rivals, heard_within in plan.joins:
        memory = person.memories.get(pk=target.pk) if target.pk else create_memory(person, statement, encoder)
        target.pk = memory.pk
        if wording.text != memory.text:
            for name, value in _wording(wording, encoder).items():
                setattr(memory, name, value)
        _take_witnesses(memory, heard_within)
        opposed = person.memories.filter(pk__in=[rival.pk for rival in rivals]).exclude(coexists_with=memory)
        _observe(memory, statement, list(opposed) if rivals else [])
        joined.append(memory)
    raise_counter(person, "memory_revision")
    return joined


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
    if statement.fact.sure and (
        statement.fact.category == Category.SENSITIVE
        or (memory.category == Category.OTHER and not memory.observations.filter(session=None).exists())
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
