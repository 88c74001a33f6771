"""What a person does to their memories by hand."""

import uuid
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext as _

from companions.accounts.locking import Stale, locked, raise_counter, unchanged
from companions.accounts.models import Category, Person
from companions.accounts.validation import check_choice, check_metadata, check_text
from companions.conversations.models import Companion
from companions.errors import Invalid, NotFound, Unavailable
from companions.language.encoder import peek_encoder
from companions.language.facts import Fact, Verdict, describe, judge
from companions.language.facts.extraction import with_current_frames
from companions.language.secrets import holds_secret
from companions.memories.joining import apply_joins, create_memory, record_observations
from companions.memories.models import MAX_MEMORY, Memory
from companions.memories.notebook import fact_of, notebook_of
from companions.memories.planning import Statement, plan_joins
from memory_admin.erasure import delete_memory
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
    replacing: Memory | None = None,
    merge: bool = True,
) -> Memory:
    """It counts as heard by `companion`, or by companions at large, and is no evidence.

    With `replacing` this is a correction: that memory is deleted in the same transaction, and its id is kept unless
    the new words join a memory that is already there, which they never do without `merge`.
    """
    check_metadata("metadata", metadata)
    if replacing and not category and replacing.category == Category.SENSITIVE:
        category = replacing.category
    encoder = peek_encoder(settings.ENCODER)
    statement = Statement(
        read_fact(text, category),
        at or timezone.now(),
        companion=companion,
        origin=origin,
        metadata=metadata,
        uid=replacing.uid if replacing else uuid.uuid4(),
    )

    def compare(new: Fact, known: Sequence[Fact]) -> list[Verdict]:
        return [Verdict.BOTH if one is Verdict.SAME and not merge else one for one in judge(new, known, encoder)]

    for _attempt in range(ATTEMPTS):
        plan = plan_joins(person, [statement], compare, without=[replacing.pk] if replacing else (), in_part=merge)
        try:
            with unchanged(person):
                if replacing:
                    delete_memory(person, replacing)
                [memory] = apply_joins(person, plan, encoder)
                request_work(person)
                return memory
        except Stale:
            person.refresh_from_db()
    raise Unavailable(_("The memories kept changing meanwhile. Please try again."))


def correct_memory(person: Person, memory: Memory, text: str, *, category: str | None = None) -> Memory:
    if not memory.note:
        return add_memory(person, text, category=category, metadata=memory.metadata, replacing=memory)
    heard = memory.observations.select_related("companion").first()
    assert heard and heard.companion, "a note is kept with the psychologist who proposed it"
    return add_note(person, heard.companion, kind=memory.note, text=text, consent=True, replacing=memory)


def add_note(
    person: Person, companion: Companion, *, kind: str, text: str, consent: bool, replacing: Memory | None = None
) -> Memory:
    if consent is not True:
        raise Invalid("consent", _("A note is kept only with the person's explicit consent."))
    if not companion.is_psychologist:
        raise Invalid("companion", _("Only a psychologist keeps notes."))
    check_choice("kind", kind, Memory.Note.values)
    uid = replacing.uid if replacing else uuid.uuid4()
    statement = Statement(read_fact(text), timezone.now(), companion=companion, uid=uid)
    encoder = peek_encoder(settings.ENCODER)
    with locked(person):
        if replacing:
            delete_memory(person, replacing)
        elif not person.memory_enabled:
            raise Invalid("memory_enabled", _("Memory is switched off, so no note is kept."))
        if same := person.memories.filter(note=kind, text=statement.fact.text).first():
            return same
        memory = create_memory(person, statement, encoder, note=kind)
        record_observations(memory, statement)
        raise_counter(person, "memory_revision")
    return memory


def mark_still_true(person: Person, memory: Memory) -> Memory:
    """It is told again, beside what replaced it. Its old evidence still does not count."""
    if memory.status == Memory.Status.CURRENT:
        return memory
    encoder = peek_encoder(settings.ENCODER)
    current = [entry for entry in notebook_of(person).entries if entry.current and not entry.note]
    fact, *others = with_current_frames([fact_of(memory, encoder), *(entry.fact for entry in current)], encoder)
    verdicts = judge(fact, others, encoder)
    rivals = [entry.pk for entry, verdict in zip(current, verdicts, strict=True) if verdict is Verdict.REPLACES]
    with locked(person):
        memory = find_memory(person, str(memory.uid))
        memory.coexists_with.add(*person.memories.filter(pk__in=[*rivals, memory.replaced_by_id]))
        memory.status, memory.replaced_by, memory.said_at = Memory.Status.CURRENT, None, timezone.now()
        memory.save(update_fields=["status", "replaced_by", "said_at"])
        # Whoever had heard it may be told it again.
        for companion in {one.companion for one in memory.observations.select_related("companion")}:
            record_observations(memory, Statement(fact_of(memory), memory.said_at, companion=companion))
        raise_counter(person, "memory_revision")
    return memory
