"""mem0's add, update and delete_all, as our actions."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from companions.accounts.locking import locked
from companions.accounts.models import Person
from companions.accounts.validation import check_metadata, check_text, check_time
from companions.conversations.log import Line, check_lines
from companions.conversations.models import Companion, Message
from companions.conversations.resending import with_content_ids
from companions.errors import Invalid
from companions.language.echo import without_context
from companions.language.llm.content import text_of
from companions.memories.joining import record_observations
from companions.memories.models import Memory
from companions.memories.notebook import change_memories, fact_of
from companions.memories.planning import Statement
from memory_admin import erasure
from memory_admin.actions.access import Caller
from memory_admin.actions.chats import MAX_CHAT_ID, conversation_for
from memory_admin.actions.corrections import correct_memory
from memory_admin.actions.memories import add_memory, read_fact
from memory_admin.actions.messages import receive, wait_for_lines
from memory_admin.doors.mem0 import bodies, names
from memory_admin.doors.mem0.filters import read_ids, read_time

ROLES = {"user": Message.Role.USER, "assistant": Message.Role.COMPANION}


def add(caller: Caller, body: bodies.Add) -> list[dict[str, Any]]:
    """Answers once the memories are there. One that the person had already comes with the event NONE."""
    ids = read_ids([body.filters or {}, body.model_dump(include={"user_id", "agent_id", "run_id"}, exclude_none=True)])
    run_id = check_text("run_id", ids["run_id"], limit=MAX_CHAT_ID) if "run_id" in ids else None
    at, started = _time(body.timestamp), timezone.now()
    check_metadata("metadata", body.metadata)
    lines = [
        Line(ROLES[said.role], text, at=at, speaker=said.name, metadata=body.metadata)
        for said in body.messages
        if said.role in ROLES and (text := text_of(said.content)).strip()
    ]
    if body.infer:
        memories = _hear(caller, ids, lines, run_id)
    else:
        own = [replace(line, text=without_context(line.text)) for line in lines if line.role == Message.Role.USER]
        memories = _add_by_hand(caller, ids, own, run_id)
    return [
        {
            "id": str(memory.uid),
            "memory": memory.text,
            "data": {"memory": memory.text},
            "event": "ADD" if memory.created_at >= started else "NONE",
        }
        for memory in dict.fromkeys(memories)
        if memory.status == Memory.Status.CURRENT
    ]


def _time(timestamp: Any) -> datetime | None:
    return None if timestamp is None else check_time("timestamp", read_time("timestamp", timestamp))


def _parties(caller: Caller, ids: dict[str, str]) -> tuple[Person, Companion]:
    person = names.person_for(caller, ids.get("user_id"), create=True)
    return person, names.listener_for(caller, person, ids.get("agent_id"))


def _add_by_hand(caller: Caller, ids: dict[str, str], lines: Sequence[Line], run_id: str | None) -> list[Memory]:
    for line in lines:
        read_fact(line.text)  # Before anything is stored, so that a refusal leaves nothing.
    with transaction.atomic():
        person, companion = _parties(caller, ids)
        if companion.is_psychologist:
            raise Invalid("agent_id", "A psychologist keeps nothing but notes, which need the person's consent.")
    return [_by_hand(person, companion, line.text, line, run_id) for line in (lines if person.memory_enabled else ())]


def _by_hand(person: Person, companion: Companion, text: str, line: Line, run_id: str | None) -> Memory:
    person.refresh_from_db()
    origin = names.origin_for(names.ADDED, run_id)
    return add_memory(person, text, companion=companion, at=line.at, metadata=line.metadata, origin=origin)


def _hear(caller: Caller, ids: dict[str, str], lines: Sequence[Line], run_id: str | None) -> list[Memory]:
    with transaction.atomic():
        person, companion = _parties(caller, ids)
        with locked(person):
            conversation = conversation_for(person, run_id or names.DEFAULT, companion)
            check_lines(lines, [companion])
            lines = with_content_ids(person, conversation, lines)
            heard = _heard_by_others(person, run_id, conversation, lines) if run_id else Message.objects.none()
            relayed = {} if companion.is_psychologist else _relayed(heard)
            lines = [replace(line, learn=line.text not in relayed) for line in _marked_like(heard, lines)]
            stored, ticket = receive(person, conversation=conversation, cast=[companion], lines=lines)
    wait_for_lines(person, stored, ticket)
    new = {line.client_id for line in stored.new if not (line.off_record or line.withheld)}
    copies = [
        _by_hand(person, companion, text, line, run_id)
        for line in lines
        if line.id in new and line.role == Message.Role.USER
        for text in relayed.get(line.text, ())
    ]
    return [*person.memories.filter(observations__message__in=stored.new).order_by("pk"), *copies]


def _heard_by_others(person: Person, run_id: str, conversation: str, lines: Sequence[Line]) -> QuerySet[Message]:
    """The same words in other agents' conversations of this run."""
    threads = [
        pk
        for pk, name in person.conversations.filter(client_id__startswith=run_id).values_list("pk", "client_id")
        if name != conversation and run_id in (name, name.rpartition("@")[0])
    ]
    return person.messages.filter(conversation__in=threads, text__in=[line.text for line in lines])


def _relayed(heard: QuerySet[Message]) -> dict[str, set[str]]:
    """The person's lines, each with its facts. Said once, they have one witness."""
    # A line that still waits has no facts to pass on yet, and is no less heard.
    standing = heard.filter(role=Message.Role.USER, withheld=False, off_record=False)
    relayed: dict[str, set[str]] = {}
    for text, fact in standing.values_list("text", "observations__text"):
        relayed.setdefault(text, set()).update([fact] if fact else [])
    return relayed


def _marked_like(heard: QuerySet[Message], lines: Sequence[Line]) -> list[Line]:
    """A history that is handed to another agent keeps its marks. Only the last turn may be the person speaking now."""
    marks = {text: rest for text, *rest in heard.order_by("number").values_list("text", "withheld", "off_record")}
    turn = max((n for n, line in enumerate(lines) if line.role == Message.Role.USER), default=0)
    return [
        replace(line, withheld=mark[0], off_record=mark[1]) if n < turn and (mark := marks.get(line.text)) else line
        for n, line in enumerate(lines)
    ]


def update(person: Person, memory: Any, body: bodies.Update) -> None:
    """New words are a correction under the same id, told to those who had heard the old ones."""
    check_metadata("metadata", body.metadata)
    metadata = memory.metadata if body.metadata is None else body.metadata
    at = _time(body.timestamp)
    if memory.note:
        raise Invalid("memory_id", "A note changes only with the person's consent, on their memory page.")
    if body.text is None or body.text.strip() == memory.text:
        if at:
            raise Invalid("timestamp", "This can be changed only with the text.")
        with locked(person):
            person.memories.filter(pk=memory.pk).update(metadata=metadata)
        return
    sources = memory.observations.select_related("companion", "message__conversation").order_by("said_at", "pk")
    standing = [source for source in sources if not source.superseded] or sources
    hearers = dict.fromkeys((source.companion, names.run_id_of(source)) for source in standing)
    corrected = correct_memory(person, memory, body.text, at=at, metadata=metadata, merge=False)
    with locked(person):
        # mem0 finds a memory by the agent and the run, so each pair that had the old words has the new ones.
        if corrected.observations.all().delete()[0]:
            for companion, run_id in hearers:
                origin = names.origin_for(names.UPDATED, run_id)
                statement = Statement(fact_of(corrected), corrected.said_at, companion=companion, origin=origin)
                record_observations(corrected, statement)
            change_memories(person, [corrected.pk], created_at=min(memory.created_at, sources[0].said_at))


def delete_all(caller: Caller, person: Person, ids: dict[str, str]) -> tuple[int, int]:
    """How many were deleted, and how many were kept because they were also heard outside the scope."""
    agent_id, run_id = ids.get("agent_id") or caller.bound, ids.get("run_id")
    if not agent_id and not run_id:
        with locked(person):
            seen = person.memories.filter(note="").count()
            erasure.delete_all_memories(person)
        return seen, 0
    companion = names.known_companion(caller, person, agent_id) if agent_id else None
    if agent_id and companion is None:
        return 0, 0
    with locked(person):
        inside, outside = set[int](), set[int]()
        sources = person.observations.select_related("companion", "message__conversation").defer("message__text")
        for source in sources.filter(memory__note="").iterator(chunk_size=2000):
            within = companion in (None, source.companion) and run_id in (None, names.run_id_of(source))
            (inside if within else outside).add(source.memory_id)
        return erasure.delete_memories(person, person.memories.filter(pk__in=inside - outside)), len(inside & outside)
