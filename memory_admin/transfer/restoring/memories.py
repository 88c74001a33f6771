"""Restores memories and notes with their observations, and fits them among those the account already has."""

import uuid
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from datetime import timedelta

from django.conf import settings
from pydantic import TypeAdapter

from companions.accounts.deletion_marks import deleted_among, mark_deleted
from companions.accounts.locking import Stale, raise_counter
from companions.conversations.cast import cast_key
from companions.conversations.models import Companion, Message
from companions.language.characters import UNSTORABLE
from companions.language.encoder import Encoder, get_encoder
from companions.language.facts import Fact, Frame, Verdict, describe, judge
from companions.language.facts.comparison import adds_to
from companions.language.facts.extraction import FACTS_A_LINE
from companions.language.facts.occasions import Dates
from companions.language.reader.networks import TunedNetwork
from companions.language.secrets import holds_secret
from companions.memories.joining import apply_joins, create_memory
from companions.memories.models import MAX_MEMORY, ChatRequest, Memory, Observation
from companions.memories.notebook import change_memories
from companions.memories.planning import Plan, Statement, plan_joins
from companions.memories.tombstones import DeletedFacts
from memory_admin.erasure.memories import keep_out_of_collective
from memory_admin.transfer.restoring import rows
from memory_admin.transfer.restoring.account import Account

_FRAME = TypeAdapter(Frame)


def prepare_memories(account: Account, memories: Sequence[rows.Memory]) -> Callable[[], None]:
    person = account.person
    present = set(person.memories.filter(uid__in=[row.id for row in memories]).values_list("uid", flat=True))
    absent = [row for row in memories if row.id not in present]
    encoder = get_encoder(settings.ENCODER) if absent else None
    statements = {
        row.id: Statement(
            fact,
            row.said_at,
            metadata=row.metadata,
            uid=row.id,
            origin=f"restoring:{uuid.uuid4()}",
            dates=Dates(row.starts_at, row.ends_at, row.expires_at),
            private=row.private,
        )
        for row, fact in zip(absent, _facts(absent, encoder), strict=True)
    }
    revision = person.memory_revision
    plans = {row.id: _plan(account, row, statements[row.id], encoder) for row in absent if not row.note}

    def write() -> None:
        if person.memory_revision != revision:
            raise Stale
        deleted, touched = DeletedFacts(person), []
        for row in memories:
            if existing := person.memories.filter(uid=row.id).first():
                _update(account, row, existing)
                touched.append(existing.pk)
            elif reason := _reason_to_skip(account, row, statements[row.id].fact, deleted):
                account.job.skip(reason)
            elif added := _add(account, row, statements[row.id], plans.get(row.id), encoder):
                touched.append(added.pk)
        change_memories(person, touched)
        keep_out_of_collective(person, person.memories.filter(pk__in=touched).defer("vector", "frame"))

    return write


def _facts(memories: Sequence[rows.Memory], encoder: Encoder | None) -> list[Fact]:
    described = describe([row.text for row in memories], encoder) if memories else []
    return [
        replace(fact, text=row.text, category=row.category, frame=_frame(row) or fact.frame)
        for row, fact in zip(memories, described, strict=True)
    ]


def _frame(row: rows.Memory) -> Frame | None:
    """The exported frame knows the sentence around the fact, which its text alone does not."""
    try:
        frame = _FRAME.validate_python(asdict(Frame.from_json(row.frame)))
    except (ValueError, TypeError):
        return None
    readable = 0 < frame.version <= TunedNetwork.version and frame.language in dict(settings.LANGUAGES)
    # Its plain sentence may become the memory's text.
    sound = 0 < len(frame.claims) <= FACTS_A_LINE and len(frame.plain) <= MAX_MEMORY and not holds_secret(frame.plain)
    return frame if readable and sound and not UNSTORABLE.search(frame.plain) else None


def _plan(account: Account, row: rows.Memory, statement: Statement, encoder: Encoder | None) -> Plan | None:
    """None if the account has nothing to say about it. Among themselves, the file's memories stand as exported."""
    others = set(account.other_memories().filter(note="").exclude(uid__in=row.coexists_with).values_list("text"))
    if not others:
        return None

    def judge_against_others(new: Fact, known: Sequence[Fact]) -> list[Verdict]:
        verdicts = zip(known, judge(new, known, encoder), strict=True)
        # The file's witnesses have not heard what a memory here adds to the same fact.
        return [
            Verdict.BOTH if (fact.text,) not in others or (verdict is Verdict.SAME and adds_to(fact, new)) else verdict
            for fact, verdict in verdicts
        ]

    plan = plan_joins(account.person, [statement], judge_against_others, in_part=False)
    [join] = plan.joins
    return plan if join.memory.pk or join.rivals else None


def _reason_to_skip(account: Account, row: rows.Memory, fact: Fact, deleted: DeletedFacts) -> str:
    person = account.person
    origins = [heard.origin for heard in row.observations if heard.origin]
    sources = list(_sources(account, row).values())
    # Learnt here too from the same lines, under another id, and deleted.
    withheld_here = sources and all(line.withheld and not account.is_new_line(line.number) for line in sources)
    if withheld_here or deleted_among(person, "memory", [str(row.id), *origins]):
        return "deleted"
    if deleted.covers(fact, account.job.created_at):
        mark_deleted(person, "memory", [str(row.id)])
        return "deleted"
    return "secret" if holds_secret(row.text) else ""


def _add(
    account: Account, row: rows.Memory, statement: Statement, plan: Plan | None, encoder: Encoder | None
) -> Memory | None:
    person, job = account.person, account.job
    observations = _observations(account, row, row.observations)
    if not observations:
        job.skip("no_companion")
        return None
    same = plan.joins[0].memory if plan else None
    if same and same.pk:
        memory = person.memories.get(pk=same.pk)
        # It lives on under the other's id. Should that one be deleted, this must not come back in its place.
        mark_deleted(person, "memory", [str(row.id)])
        job.skip("duplicate")
    else:
        memory = create_memory(person, statement, encoder, note=row.note)
        for name in ("status", "reason", "contradicted_at", "confirmed_at", "opened_at"):
            setattr(memory, name, getattr(row, name))
        memory.ended_by = _ending_line(memory, row)
        memory.created_at = min(row.created_at, account.since - timedelta(microseconds=1))
        memory.save()
        job.count("memories")
    _save(memory, observations)
    if plan and same and row.status == Memory.Status.CURRENT:
        same.pk = memory.pk
        apply_joins(person, replace(plan, memory_revision=person.memory_revision), encoder)
        # Joining notes who heard it, which the exported observations say already.
        memory.observations.filter(origin=statement.origin).delete()
    elif memory.uid != row.id:
        _take_contradiction(memory, row)
    return memory


def _update(account: Account, row: rows.Memory, memory: Memory) -> None:
    """A newer export can bring new lines that said it, or that contradicted it."""
    account.job.skip("duplicate")
    if memory.pk <= account.carried["last_memory"]:
        account.met_before()
    if memory.text != row.text or memory.note:
        return
    if row.private and not memory.private:
        memory.private = memory.to_review = True
        memory.save()
    new = {key for key, line in _sources(account, row).items() if account.is_new_line(line.number)}
    if heard := _observations(account, row, [one for one in row.observations if one.message in new]):
        _save(memory, heard)
        memory.said_at = max(memory.said_at, *(one.said_at for one in heard))
        if row.status == Memory.Status.CURRENT and memory.said_at >= (memory.contradicted_at or memory.said_at):
            memory.make_current()
        memory.to_review = True
        memory.save()
    _take_contradiction(memory, row)


def _take_contradiction(memory: Memory, row: rows.Memory) -> None:
    at = row.contradicted_at
    if at is None or (memory.contradicted_at and memory.contradicted_at >= at):
        return
    memory.observations.filter(said_at__lte=at).update(superseded=True)
    if row.status == Memory.Status.REPLACED and memory.said_at <= at:
        memory.status, memory.reason, memory.ended_by = Memory.Status.REPLACED, row.reason, _ending_line(memory, row)
    memory.contradicted_at, memory.to_review = at, True
    memory.save()


def _ending_line(memory: Memory, row: rows.Memory) -> Message | None:
    """Found by its time too, as sources are."""
    if not (row.ended_by and row.contradicted_at and row.status == Memory.Status.REPLACED):
        return None
    return Message.objects.filter(person=memory.person_id, client_id=row.ended_by, at=row.contradicted_at).first()


def _sources(account: Account, row: rows.Memory) -> dict[str | None, Message]:
    """A line of the account's own may have the same id, but hardly the same time."""
    said = {heard.message: heard.said_at for heard in row.observations if heard.message}
    lines = account.person.messages.filter(client_id__in=said).defer("text", "metadata")
    return {
        line.client_id: line
        for line in lines.select_related("session", "conversation")
        # A line that was dated after its arrival counted as said on arrival.
        if said[line.client_id] == line.at or (said[line.client_id] < line.at and account.is_new_line(line.number))
    }


def _observations(account: Account, row: rows.Memory, heard: Sequence[rows.Observation]) -> list[Observation]:
    def companion_of(handle: str | None) -> Companion | None:
        return account.companion(row.companions[handle]) if handle in row.companions else None

    sources = _sources(account, row)
    numbers: dict[int | None, int] = {}
    observations = []
    for one in heard:
        companion = companion_of(one.companion)
        if (one.companion and not companion) or bool(row.note) != bool(companion and companion.is_psychologist):
            continue
        observation = Observation(
            person=account.person,
            companion=companion,
            **one.model_dump(include={"text", "said_at", "superseded", "imported_at"}),
        )
        line = sources.get(one.message)
        if not (companion and one.session) or row.note:
            observation.origin = one.origin
        elif line and companion.pk in line.conversation.cast_ids:
            observation.message, observation.message_number = line, line.number
            observation.session, observation.cast_key = line.session.uid, line.conversation.cast_key
        else:
            # Its line was deleted. A number that no line will ever have still tells it from the others.
            if one.message_number not in numbers:
                numbers[one.message_number] = raise_counter(account.person, "last_number")
            observation.message_number, observation.session = numbers[one.message_number], one.session
            observation.cast_key = cast_key({companion, *filter(None, map(companion_of, one.cast))})
        observations.append(observation)
    return observations


def _save(memory: Memory, observations: list[Observation]) -> None:
    for observation in observations:
        observation.memory = memory
        if memory.contradicted_at and observation.said_at < memory.contradicted_at:
            observation.superseded = True
    Observation.objects.bulk_create(observations, ignore_conflicts=True)


def restore_links(account: Account, links: Sequence[rows.Link]) -> None:
    memories = account.person.memories.filter(note="")
    for link in links:
        if memory := memories.filter(uid=link.memory).first():
            if link.replaced_by and memory.status == Memory.Status.REPLACED and memory.replaced_by_id is None:
                memory.replaced_by = memories.filter(uid=link.replaced_by).exclude(pk=memory.pk).first()
                memory.save(update_fields=["replaced_by"])
            memory.coexists_with.add(*memories.filter(uid__in=link.coexists_with).exclude(pk=memory.pk))


def restore_requests(account: Account, requests: Sequence[rows.Request]) -> None:
    person = account.person
    for row in requests:
        if line := person.messages.filter(client_id=row.message).first():
            key = {"person": person, "message": line, "kind": row.kind}
            request, _ = ChatRequest.objects.get_or_create(**key, defaults={"withdrawn": row.withdrawn})
            request.memories.add(*person.memories.filter(uid__in=row.memories))
