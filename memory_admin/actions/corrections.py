"""Correcting a memory changes what was corrected, and no more."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from datetime import datetime
from typing import Any

from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext as _

from companions.accounts.locking import Stale, locked, unchanged
from companions.accounts.models import Category, Person
from companions.accounts.validation import check_choice
from companions.errors import Invalid
from companions.language.encoder import peek_encoder
from companions.language.facts import Fact, Verdict, judge
from companions.language.facts.endings import is_ending
from companions.language.facts.relations import OFF_LIMITS
from companions.memories.joining import apply_joins, create_memory, record_observations
from companions.memories.models import Memory
from companions.memories.notebook import change_memories, fact_of, notebook_of
from companions.memories.planning import Plan, Statement, plan_joins
from memory_admin.actions.memories import ATTEMPTS, find_memory, kept_changing, read_fact, typed_statement
from memory_admin.erasure.memories import MemoryDeletion, keep_out_of_collective, withdraw_from_collective
from memory_admin.erasure.residue import erasing
from memory_admin.queue.jobs import request_work

_KEPT_IF_REPLACED = ("status", "reason", "said_at", "contradicted_at", "replaced_by_id", "ended_by_id")


def correct_memory(
    person: Person,
    memory: Memory,
    text: str,
    *,
    category: str | None = None,
    at: datetime | None = None,
    metadata: dict[str, Any] | None = None,
    merge: bool = True,
) -> Memory:
    """It keeps its id, audience and status. A new category keeps its witnesses too, but new words are no evidence.

    If another memory says the new words already, they join it, unless `merge` is off.
    """
    if text.strip() == memory.text:
        return _change_category(person, memory, category)
    if fact_of(memory).frame.main.attribute == OFF_LIMITS:
        raise Invalid("text", _("This is a request from chat. Take it back, and ask again in other words."))
    if not category and (memory.category == Category.SENSITIVE or memory.confirmed_at):
        category = memory.category
    metadata = memory.metadata if metadata is None else metadata
    typed = typed_statement(person, read_fact(text, category), at=at, metadata=metadata, expires_at=None)
    for _attempt in range(ATTEMPTS):
        try:
            return _reword(person, find_memory(person, str(memory.uid)), typed, merge=merge)
        except Stale:
            person.refresh_from_db()
    raise kept_changing()


def _change_category(person: Person, memory: Memory, category: str | None) -> Memory:
    if category and category != memory.category and not memory.note:
        check_choice("category", category, Category.values)
        with locked(person):
            memory = find_memory(person, str(memory.uid))
            # The date marks it as the person's own choice, which nothing learnt later overrules.
            chosen_at = memory.confirmed_at or (None if memory.contradicted_at else timezone.now())
            change_memories(person, [memory.pk], category=category, confirmed_at=chosen_at, to_review=True)
            withdraw_from_collective(person, [memory.pk] if category == Category.SENSITIVE else [])
            request_work(person)
    return find_memory(person, str(memory.uid))


def _reword(person: Person, old: Memory, typed: Statement, *, merge: bool) -> Memory:
    """The old words are deleted like any memory's. Raises `Stale` if something changed meanwhile."""
    encoder = peek_encoder(settings.ENCODER)
    entry = next((entry for entry in notebook_of(person).entries if entry.pk == old.pk), None)
    if entry is None:
        raise Stale
    # "Next Friday" was counted from the day on which it was said, unless that is what they have corrected.
    as_before = typed_statement(person, entry.fact, at=typed.at, metadata=None, expires_at=None)
    dates = old.dates if typed.dates == as_before.dates else typed.dates
    statement = replace(typed, uid=old.uid, told_to=entry.heard_by, private=old.private, dates=dates)

    def compare(new: Fact, known: Sequence[Fact]) -> list[Verdict]:
        return [Verdict.BOTH if one is Verdict.SAME and not merge else one for one in judge(new, known, encoder)]

    plan: Plan | None = None
    if entry.is_told(timezone.now()) and not old.note:
        plan = plan_joins(person, [statement], compare, without=[old.pk], in_part=merge)
    deletion = MemoryDeletion(person, person.memories.filter(pk=old.pk), corrected_to=statement.fact.text)
    with unchanged(person), erasing(person):
        beaten = list(person.memories.filter(replaced_by=old).values_list("pk", flat=True))
        beside, requests = list(old.coexists_with.values_list("pk", flat=True)), list(old.requests.all())
        deletion.carry_out()
        if plan:
            for join in plan.joins:
                join.rivals[:] = [rival for rival in join.rivals if rival.pk not in beside]
                if is_ending(entry.fact) and is_ending(statement.fact):
                    # Its new words are dated now, but it did not end what was said after it.
                    join.rivals[:] = [rival for rival in join.rivals if rival.said_at <= old.said_at]
            [memory] = apply_joins(person, plan, encoder)
        else:
            memory = create_memory(person, statement, encoder, note=old.note)
            record_observations(memory, statement, superseded=not entry.current)
        kept = {} if entry.current else {name: getattr(old, name) for name in _KEPT_IF_REPLACED}
        if memory.uid == old.uid:
            change_memories(person, [memory.pk], created_at=old.created_at, **asdict(dates), **kept)
        change_memories(person, set(beaten) - {memory.pk}, replaced_by=memory)
        keep_out_of_collective(person, [memory])
        memory.coexists_with.add(*(pk for pk in beside if pk != memory.pk))
        memory.requests.add(*requests)
        request_work(person)
        return find_memory(person, str(memory.uid))
