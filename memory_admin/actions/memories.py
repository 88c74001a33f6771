"""What a person does to their memories by hand."""

import uuid
from dataclasses import asdict, replace
from datetime import datetime
from functools import partial
from typing import Any

from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext as _

from companions.accounts.locking import Stale, locked, unchanged
from companions.accounts.models import Category, Person
from companions.accounts.validation import check_choice, check_metadata, check_text, check_time
from companions.conversations.models import Companion
from companions.errors import Invalid, NotFound, Unavailable
from companions.language.encoder import peek_encoder
from companions.language.facts import Fact, Verdict, describe, judge
from companions.language.facts.extraction import with_current_frames
from companions.language.facts.occasions import Dates, dates_of
from companions.language.facts.relations import OFF_LIMITS
from companions.language.secrets import holds_secret
from companions.memories.joining import apply_joins, create_memory, record_observations
from companions.memories.models import CURRENT_AGAIN, MAX_MEMORY, Memory
from companions.memories.notebook import change_memories, fact_of, notebook_of
from companions.memories.planning import Statement, plan_joins
from memory_admin.erasure.memories import keep_out_of_collective, withdraw_from_collective
from memory_admin.queue.jobs import request_work

ATTEMPTS = 5


def find_memory(person: Person, identifier: str) -> Memory:
    try:
        return person.memories.get(uid=uuid.UUID(identifier))
    except (ValueError, Memory.DoesNotExist):
        raise NotFound(_("No such memory.")) from None


def read_fact(text: str, category: str | None = None) -> Fact:
    check_text("text", text.strip(), limit=MAX_MEMORY)
    if holds_secret(text):
        raise Invalid("text", _("This looks like a password, a key or a card number. Those are never remembered."))
    if category:
        check_choice("category", category, Category.values)
    [fact] = describe([text.strip()], peek_encoder(settings.ENCODER), [category or None])
    return fact


def add_memory(
    person: Person,
    text: str,
    *,
    category: str | None = None,
    companion: Companion | None = None,
    at: datetime | None = None,
    metadata: dict[str, Any] | None = None,
    origin: str = "",
    expires_at: datetime | None = None,
) -> Memory:
    """It counts as heard by `companion`, or by companions at large, and is no evidence."""
    statement = typed_statement(person, read_fact(text, category), at=at, metadata=metadata, expires_at=expires_at)
    statement = replace(statement, companion=companion, origin=origin)
    encoder = peek_encoder(settings.ENCODER)
    for _attempt in range(ATTEMPTS):
        plan = plan_joins(person, [statement], partial(judge, encoder=encoder))
        try:
            with unchanged(person):
                [memory] = apply_joins(person, plan, encoder)
                keep_out_of_collective(person, [memory])
                request_work(person)
                return memory
        except Stale:
            person.refresh_from_db()
    raise kept_changing()


def typed_statement(
    person: Person, fact: Fact, *, at: datetime | None, metadata: dict[str, Any] | None, expires_at: datetime | None
) -> Statement:
    """A plan gets its dates as it would in chat."""
    check_metadata("metadata", metadata)
    now = timezone.now()
    said_at = (at or now).astimezone(person.zone)
    dates = dates_of(fact, fact.text, said_at=said_at, language=person.language or fact.frame.language)
    if expires_at:
        dates = replace(dates, expires_at=check_time("expires_at", expires_at))
    return Statement(fact, min(at or now, now), metadata=metadata, dates=dates)


def kept_changing() -> Unavailable:
    return Unavailable(_("The memories kept changing meanwhile. Please try again."))


def add_note(person: Person, companion: Companion, *, kind: str, text: str, consent: bool) -> Memory:
    if consent is not True:
        raise Invalid("consent", _("A note is kept only with the person's explicit consent."))
    if not companion.is_psychologist:
        raise Invalid("companion", _("Only a psychologist keeps notes."))
    check_choice("kind", kind, Memory.Note.values)
    statement = Statement(read_fact(text), timezone.now(), companion=companion)
    encoder = peek_encoder(settings.ENCODER)
    with locked(person):
        if not person.memory_enabled:
            raise Invalid("memory_enabled", _("Memory is switched off, so no note is kept."))
        if same := person.memories.filter(note=kind, text=statement.fact.text).first():
            return same
        memory = create_memory(person, statement, encoder, note=kind)
        record_observations(memory, statement)
        change_memories(person, [memory.pk])
    return memory


def mark_still_true(person: Person, memory: Memory) -> Memory:
    """It is told again, beside what replaced it, and no longer expires. That is no hearing, and no evidence."""
    now = timezone.now()
    if not memory.end_as_of(now)[0]:
        return memory
    encoder = peek_encoder(settings.ENCODER)
    current = [entry for entry in notebook_of(person).entries if entry.current and not entry.note]
    fact, *others = with_current_frames([fact_of(memory, encoder), *(entry.fact for entry in current)], encoder)
    verdicts = judge(fact, others, encoder)
    rivals = [entry.pk for entry, verdict in zip(current, verdicts, strict=True) if verdict is Verdict.REPLACES]
    with locked(person):
        memory = find_memory(person, str(memory.uid))
        memory.coexists_with.add(*person.memories.filter(pk__in=[*rivals, memory.replaced_by_id]))
        lasting = asdict(Dates()) if memory.dates.is_expired(now) else {}
        told = CURRENT_AGAIN | {"to_review": not memory.note}
        change_memories(person, [memory.pk], said_at=now, confirmed_at=now, **told, **lasting)
        request_work(person)
        return find_memory(person, str(memory.uid))


def set_private(person: Person, memory: Memory, private: bool) -> None:
    """A private memory is told as before, and never promoted. If it had been, its words leave the collective layer."""
    with locked(person):
        change_memories(person, [memory.pk], private=private, to_review=not memory.note)
        withdraw_from_collective(person, [memory.pk] if private else [])
        request_work(person)


def set_expiry(person: Person, memory: Memory, expires_at: datetime | None) -> None:
    """With None it lasts. What expires is not promoted."""
    if expires_at:
        check_time("expires_at", expires_at)
        if fact_of(memory).frame.main.attribute == OFF_LIMITS:
            raise Invalid("expires_at", _("This is a request from chat. It holds until it is taken back."))
    with locked(person):
        change_memories(person, [memory.pk], expires_at=expires_at, to_review=not memory.note)
        request_work(person)
