"""Adding what was said in a run: heard and learnt from, or kept word for word."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from companions.accounts.locking import locked
from companions.accounts.models import Person
from companions.accounts.validation import check_text
from companions.conversations.log import Line, check_lines
from companions.conversations.models import Companion, Message
from companions.conversations.resending import with_content_ids
from companions.errors import Invalid
from companions.language.echo import without_context
from companions.memories.models import Memory
from memory_admin.actions.access import Caller
from memory_admin.actions.chats import MAX_CHAT_ID, conversation_for
from memory_admin.actions.expiry import Expiry
from memory_admin.actions.memories import add_memory, read_fact
from memory_admin.actions.messages import receive, wait_for_lines
from memory_admin.actions.runs import names
from memory_admin.actions.runs.names import Ids


@dataclass(frozen=True)
class Added:
    memory: Memory
    is_new: bool


def add_lines(
    caller: Caller, ids: Ids, lines: Sequence[Line], *, infer: bool, expires_at: datetime | None, fiction: bool
) -> list[Added]:
    """Answers once the memories are there. Without `infer`, each of the person's lines is a memory added by hand."""
    if ids.run_id is not None:
        check_text("run_id", ids.run_id, limit=MAX_CHAT_ID)
    if fiction and not infer:
        raise Invalid("fiction", "A story makes no memories, so it cannot be added with infer=False.")
    if fiction and ids.run_id in (None, names.DEFAULT):
        raise Invalid("run_id", "Give the story a run of its own, since that stays a story.")
    started = timezone.now()
    memories = _hear(caller, ids, lines, expires_at, fiction) if infer else _keep(caller, ids, lines, expires_at)
    current = (memory for memory in dict.fromkeys(memories) if memory.status == Memory.Status.CURRENT)
    return [Added(memory, memory.created_at >= started) for memory in current]


def _parties(caller: Caller, ids: Ids) -> tuple[Person, Companion]:
    person = names.person_for(caller, ids.user_id, create=True)
    return person, names.listener_for(caller, person, ids.agent_id)


def _keep(caller: Caller, ids: Ids, lines: Sequence[Line], expires_at: datetime | None) -> list[Memory]:
    own = [replace(line, text=without_context(line.text)) for line in lines if line.role == Message.Role.USER]
    for line in own:
        read_fact(line.text)  # Before anything is stored, so that a refusal leaves nothing.
    with transaction.atomic():
        person, companion = _parties(caller, ids)
        if companion.is_psychologist:
            raise Invalid("agent_id", "A psychologist keeps nothing but notes, which need the person's consent.")
    if not person.memory_enabled:
        return []
    expiry = Expiry(person, companion, expires_at)
    memories = [_add_by_hand(person, companion, line.text, line, ids.run_id) for line in own]
    expiry.give_to(memories)
    return memories


def _add_by_hand(person: Person, companion: Companion, text: str, line: Line, run_id: str | None) -> Memory:
    person.refresh_from_db()
    origin = names.origin_for(names.ADDED, run_id)
    return add_memory(person, text, companion=companion, at=line.at, metadata=line.metadata, origin=origin)


def _hear(caller: Caller, ids: Ids, lines: Sequence[Line], expires_at: datetime | None, fiction: bool) -> list[Memory]:
    run_id = ids.run_id
    with transaction.atomic():
        person, companion = _parties(caller, ids)
        expiry = Expiry(person, companion, expires_at)
        with locked(person):
            conversation = conversation_for(person, run_id or names.DEFAULT, companion)
            check_lines(lines, [companion])
            lines = with_content_ids(person, conversation, lines)
            heard = _heard_by_others(person, run_id, conversation, lines) if run_id else Message.objects.none()
            relayed = {} if companion.is_psychologist else _facts_by_line(heard)
            lines = [replace(line, learn=line.text not in relayed) for line in _with_marks_of(heard, lines)]
            stored, ticket = receive(person, conversation=conversation, cast=[companion], lines=lines, fiction=fiction)
    wait_for_lines(person, stored, ticket)
    new = {line.client_id for line in stored.new if not (line.off_record or line.withheld or line.fiction)}
    copies = [
        _add_by_hand(person, companion, text, line, run_id)
        for line in lines
        if line.id in new and line.role == Message.Role.USER
        for text in relayed.get(line.text, ())
    ]
    memories = [*person.memories.filter(observations__message__in=stored.new).order_by("pk"), *copies]
    expiry.give_to(memories)
    return memories


def _heard_by_others(person: Person, run_id: str, conversation: str, lines: Sequence[Line]) -> QuerySet[Message]:
    """The same words in other agents' conversations of this run."""
    threads = [
        pk
        for pk, name in person.conversations.filter(client_id__startswith=run_id).values_list("pk", "client_id")
        if name != conversation and run_id in (name, name.rpartition("@")[0])
    ]
    return person.messages.filter(conversation__in=threads, text__in=[line.text for line in lines])


def _facts_by_line(heard: QuerySet[Message]) -> dict[str, set[str]]:
    """The person's lines, each with the facts to pass on. Said once, they have one witness."""
    # A line that still waits has no facts yet, and is no less heard.
    standing = heard.filter(role=Message.Role.USER, withheld=False, off_record=False)
    facts: dict[str, set[str]] = {}
    for text, fact, reason in standing.values_list("text", "observations__text", "observations__memory__reason"):
        facts.setdefault(text, set()).update([fact] if fact and reason != Memory.Reason.FORGOTTEN else [])
    return facts


def _with_marks_of(heard: QuerySet[Message], lines: Sequence[Line]) -> list[Line]:
    """A history that is handed to another agent keeps its marks. Only the last turn may be the person speaking now."""
    marks = {text: rest for text, *rest in heard.order_by("number").values_list("text", "withheld", "off_record")}
    turn = max((n for n, line in enumerate(lines) if line.role == Message.Role.USER), default=0)
    return [
        replace(line, withheld=mark[0], off_record=mark[1]) if n < turn and (mark := marks.get(line.text)) else line
        for n, line in enumerate(lines)
    ]
