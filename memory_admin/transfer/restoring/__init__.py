"""Restores our own export. Each batch holds rows of one type, and is written under the person's lock."""

from collections.abc import Callable, Sequence
from typing import Any

from django.conf import settings

from collective.models import Fact
from collective.profiles import latest_profile, regenerate_profile
from companions.accounts.deletion_marks import adopt_secret, keyed, own_secret, store_marks
from companions.accounts.locking import raise_counter
from companions.accounts.models import Person
from companions.accounts.people import change_settings, time_zones
from companions.associations.declarations import restore_declared
from memory_admin.queue.jobs import request_work
from memory_admin.transfer.models import Import
from memory_admin.transfer.restoring import conversations, history, memories, rows
from memory_admin.transfer.restoring.account import Account


def prepare(person: Person, job: Import, batch: Sequence[Any]) -> Callable[[], None]:
    """Does what may call a model, and gives the write to make under the lock."""
    account = Account(person, job)
    if isinstance(batch[0], rows.Memory):
        return memories.prepare_memories(account, batch)
    return lambda: _WRITERS[type(batch[0])](account, batch)


def finish(person: Person, job: Import) -> None:
    """However it ended. Passes were kept away until now, so that they would not promote facts about to be restored."""
    if not job.carried:
        return
    if job.carried.get("history"):
        active = set(person.facts.filter(status=Fact.Status.ACTIVE).values_list("pk", flat=True))
        profile = latest_profile(person)
        if active != set(profile.fact_ids if profile else ()):
            regenerate_profile(person)
            raise_counter(person, "memory_revision")
    if Account(person, job).restored_memories().filter(note="").update(to_review=True) or job.carried["facts"]:
        request_work(person, deep=True, background=True)


def _begin(account: Account, batch: Sequence[rows.Start]) -> None:
    account.begin(batch[0])


def _restore_deleted_ids(account: Account, batch: Sequence[rows.DeletedId]) -> None:
    secret = own_secret(account.person)
    store_marks(account.person, (row.digest if row.keyed else keyed(secret, row.digest) for row in batch))


def _restore_deletion_secrets(account: Account, batch: Sequence[rows.DeletionSecret]) -> None:
    own_secret(account.person)  # First, so that whoever has the file cannot test the marks that are made later.
    account.job.skip("malformed", sum(not adopt_secret(account.person, row.secret) for row in batch))


def _restore_unused_companions(account: Account, batch: Sequence[rows.Companion]) -> None:
    for row in batch:
        if row.own and account.first_time:
            account.companion(row)


def _restore_declarations(account: Account, batch: Sequence[rows.Declaration]) -> None:
    if account.first_time:
        heard = [(row, companion) for row in batch if (companion := account.companion(row.companion))]
        restore_declared(account.person, [row.model_dump() | {"companion": one.slug} for row, one in heard])


def _restore_settings(account: Account, batch: Sequence[rows.Settings]) -> None:
    person, [row] = account.person, batch
    if not account.first_time:
        return
    change_settings(
        person,
        # A file never turns memory on.
        memory_enabled=row.memory_enabled and person.memory_enabled,
        timezone=row.timezone if row.timezone in time_zones() and row.timezone != "UTC" else None,
        language=row.language if row.language in dict(settings.LANGUAGES) else None,
    )
    Person.objects.filter(pk=person.pk, name="").update(name=row.name)


_WRITERS: dict[type, Callable[[Account, Any], None]] = {
    rows.Start: _begin,
    rows.Message: conversations.restore_messages,
    rows.EmptyConversation: conversations.restore_empty,
    rows.Topic: conversations.restore_topics,
    rows.Link: memories.restore_links,
    rows.Request: memories.restore_requests,
    rows.DeletionSecret: _restore_deletion_secrets,
    rows.DeletedId: _restore_deleted_ids,
    rows.Companion: _restore_unused_companions,
    rows.Declaration: _restore_declarations,
    rows.Fact: history.restore_facts,
    rows.Profile: history.restore_profiles,
    rows.TraceEntry: history.restore_trace,
    rows.Settings: _restore_settings,
}
