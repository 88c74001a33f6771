"""Memories from another product. They count as added by hand: told to companions, but no evidence."""

from collections.abc import Callable, Sequence

from django.conf import settings

from companions.accounts.deletion_marks import deleted_among, mark_deleted
from companions.accounts.models import Person
from companions.conversations.readers import items
from companions.language.encoder import get_encoder
from companions.language.facts import describe, judge
from companions.language.secrets import holds_secret
from companions.memories.joining import apply_joins
from companions.memories.models import MAX_MEMORY
from companions.memories.planning import Statement, plan_joins
from companions.memories.tombstones import DeletedFacts
from memory_admin.transfer.lines import plausible_time
from memory_admin.transfer.models import Import


def prepare(person: Person, job: Import, read: Sequence[items.Fact]) -> Callable[[], None]:
    """Compares outside the lock, and gives the write to make inside it."""
    origins = [fact.id for fact in read]
    present = set(person.observations.filter(origin__in=origins).values_list("origin", flat=True))
    deleted = deleted_among(person, "memory", origins)
    wanted = []
    for one in read:
        if one.id in present or one.id in deleted:
            job.skip("duplicate" if one.id in present else "deleted")
        elif len(one.text) > MAX_MEMORY:
            job.skip("too_long")
        elif holds_secret(one.text):
            job.skip("secret")
        else:
            wanted.append(one)
            present.add(one.id)
    if not wanted:
        return lambda: None

    encoder, deleted_facts = get_encoder(settings.ENCODER), DeletedFacts(person)
    statements = [
        Statement(fact, plausible_time(job, one.at), companion=job.companion, origin=one.id, imported_at=job.created_at)
        for one, fact in zip(wanted, describe([one.text for one in wanted], encoder), strict=True)
        if not deleted_facts.covers(fact, job.created_at)
    ]
    plan = plan_joins(person, statements, lambda new, known: judge(new, known, encoder))

    def write() -> None:
        joined = apply_joins(person, plan, encoder)
        new = len({memory.uid for memory in joined} & {statement.uid for statement in statements})
        job.count("memories", new)
        job.skip("duplicate", len(statements) - new)
        job.skip("deleted", len(wanted) - len(statements))
        # A later import of the same file is received after the deletion, so no tombstone would stop it.
        mark_deleted(person, "memory", {one.id for one in wanted} - {statement.origin for statement in statements})

    return write
