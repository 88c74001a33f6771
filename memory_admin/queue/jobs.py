"""Asking for a person's work to be done, and leasing it to one worker at a time."""

import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db import connection, transaction
from django.db.models import BooleanField, QuerySet
from django.db.models.expressions import RawSQL
from django.utils import timezone

from companions.accounts.models import Person
from companions.batches import in_batches
from companions.lookups import Prepared, delete, insert, updated
from memory_admin.queue.models import Job
from memory_admin.queue.waking import wake

LONGEST_BACKOFF = timedelta(minutes=15)
_TABLE = Job._meta.db_table
_CLAIMABLE = "(lease_until IS NULL OR lease_until < %s) AND due_at <= %s"


@dataclass(frozen=True)
class Ticket:
    job_id: int
    number: int


def request_work(person: Person, *, deep: bool = False, background: bool = False) -> Ticket:
    """Under the person's lock, in the transaction that leaves the work, so that neither commits without the other."""
    return _request([person.pk], deep=deep, background=background)[0]


def request_for_all(person_ids: Iterable[int], *, deep: bool = False) -> int:
    """Background work for many people, a few hundred to a transaction."""
    total = 0
    for some in in_batches(sorted(set(person_ids)), 500):
        with transaction.atomic():
            people = Person.objects.select_for_update(no_key=True).filter(pk__in=some).order_by("pk")
            total += len(_request(people.values_list("pk", flat=True), deep=deep, background=True))
    return total


def _request(person_ids: Iterable[int], *, deep: bool, background: bool) -> list[Ticket]:
    changes = [f"asked = {_TABLE}.asked + 1"]
    if deep:
        changes.append(f"deep_asked = {_TABLE}.asked + 1")
    if not background:
        changes.append("background = FALSE, due_at = excluded.due_at, error = ''")
    jobs = [Job(person_id=pk, deep_asked=int(deep), background=background) for pk in person_ids]
    tickets = insert(jobs, f"ON CONFLICT (person_id) DO UPDATE SET {', '.join(changes)} RETURNING id, asked")
    transaction.on_commit(wake)
    return [Ticket(*ticket) for ticket in tickets]


def claimable() -> QuerySet[Job]:
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    return Job.objects.filter(RawSQL(_CLAIMABLE, [now, now], BooleanField()))


def claim(job_id: int | None = None) -> Job | None:
    """Leases that job, or the next one: live chat first, then whoever has waited longest."""
    now, only = timezone.now(), f"AND id = {job_id:d}" if job_id else ""
    lock = connection.ops.for_update_sql(skip_locked=True) if connection.features.has_select_for_update else ""
    first = f"SELECT id FROM {_TABLE} WHERE {_CLAIMABLE} {only} ORDER BY background, due_at LIMIT 1 {lock}"
    lease = f"lease = %s, lease_until = %s, open_leases = open_leases + 1 WHERE id = ({first})"
    return next(iter(updated(Job, lease, uuid.uuid4().hex, _lease_end(), now, now)), None)


def _lease_end() -> datetime:
    return timezone.now() + timedelta(seconds=settings.LEASE_SECONDS)


def _held(job: Job) -> QuerySet[Job]:
    return Job.objects.filter(pk=job.pk, lease=job.lease)


def renew(job: Job) -> bool:
    """False if the lease ran out and another worker has it. Writes only once a third of the lease is used."""
    if job.lease_until and (job.lease_until - timezone.now()).total_seconds() > settings.LEASE_SECONDS * 2 / 3:
        return True
    end = _lease_end()
    if held := _held(job).update(lease_until=end):
        job.lease_until = end
    return bool(held)


def asked_again(job: Job) -> bool:
    return _held(job).filter(asked__gt=job.asked).exists()


def finish(job: Job, *, unless: Prepared | None = None) -> bool:
    """False, and the job stays leased, if more was asked for meanwhile or `unless` finds a row for its person."""
    assert job.lease, "it was claimed"
    left, values = unless.sql(job.person_id) if unless else ("SELECT 1 WHERE FALSE", [])
    # The conditions are part of the DELETE, so a request that arrives at this moment is not lost.
    idle = f"id = %s AND lease = %s AND asked = %s AND NOT EXISTS ({left})"
    return bool(delete(Job, idle, job.pk, job.lease.hex, job.asked, *values))


def release(job: Job, *, served: bool, to_background: bool = False) -> None:
    """Back to the end of the queue, so that one person's backlog holds nobody up."""
    changes: dict[str, Any] = {"lease": None, "lease_until": None, "open_leases": 0, "failures": 0, "error": ""}
    changes |= {"due_at": timezone.now(), **({"served": job.asked} if served else {})}
    if not (to_background and _held(job).filter(asked=job.asked).update(**changes, background=True)):
        _held(job).update(**changes)


def deep_pass_done(job: Job) -> None:
    _held(job).filter(deep_asked=job.deep_asked).update(deep_asked=0)


def back_off(job: Job, error: str) -> None:
    delay = min(timedelta(seconds=2 ** min(job.failures + 1, 12)), LONGEST_BACKOFF)
    _held(job).update(
        lease=None,
        lease_until=None,
        open_leases=0,
        failures=job.failures + 1,
        error=error,
        due_at=timezone.now() + delay,
    )
