"""Asking for a person's work to be done, and leasing it to one worker at a time."""

import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from companions.accounts.models import Person
from companions.batches import in_batches
from memory_admin.queue.models import Job
from memory_admin.queue.waking import wake

LONGEST_BACKOFF = timedelta(minutes=15)


@dataclass(frozen=True)
class Ticket:
    job_id: int
    number: int


def request_work(person: Person, *, deep: bool = False, background: bool = False) -> Ticket:
    """Under the person's lock, in the transaction that leaves the work, so that neither commits without the other."""
    jobs = Job.objects.filter(person=person)
    if jobs.update(**_one_more_request(deep=deep, background=background)):
        ticket = Ticket(*jobs.values_list("pk", "asked").get())
    else:
        ticket = Ticket(Job.objects.create(person=person, deep_asked=int(deep), background=background).pk, 1)
    transaction.on_commit(wake)
    return ticket


def request_for_all(person_ids: Iterable[int], *, deep: bool = False) -> int:
    """Background work for many people, a few hundred to a transaction."""
    total = 0
    for some in in_batches(sorted(set(person_ids)), 500):
        with transaction.atomic():
            people = Person.objects.select_for_update(no_key=True).filter(pk__in=some).order_by("pk")
            present = list(people.values_list("pk", flat=True))
            Job.objects.filter(person__in=present).update(**_one_more_request(deep=deep, background=True))
            jobs = [Job(person_id=pk, deep_asked=int(deep), background=True) for pk in present]
            Job.objects.bulk_create(jobs, ignore_conflicts=True)
            transaction.on_commit(wake)
        total += len(present)
    return total


def _one_more_request(*, deep: bool, background: bool) -> dict[str, Any]:
    changes: dict[str, Any] = {"asked": F("asked") + 1}
    if deep:
        changes["deep_asked"] = F("asked") + 1
    if not background:
        changes |= {"background": False, "due_at": timezone.now(), "error": ""}
    return changes


def claimable() -> QuerySet[Job]:
    now = timezone.now()
    return Job.objects.filter(Q(lease_until=None) | Q(lease_until__lt=now), due_at__lte=now)


def claim(job_id: int | None = None) -> Job | None:
    """Leases that job, or the next one: live chat first, then whoever has waited longest."""
    due = claimable().order_by("background", "due_at")
    for pk in (due.filter(pk=job_id) if job_id else due).values_list("pk", flat=True)[:16]:
        lease = uuid.uuid4()
        taken = claimable().filter(pk=pk).update(lease=lease, open_leases=F("open_leases") + 1, **_lease_end())
        if taken and (job := Job.objects.select_related("person").filter(pk=pk, lease=lease).first()):
            return job
    return None


def _lease_end() -> dict[str, Any]:
    return {"lease_until": timezone.now() + timedelta(seconds=settings.LEASE_SECONDS)}


def _held(job: Job) -> QuerySet[Job]:
    return Job.objects.filter(pk=job.pk, lease=job.lease)


def renew(job: Job) -> bool:
    """False if the lease ran out and another worker has it. Writes only once a third of the lease is used."""
    if job.lease_until and (job.lease_until - timezone.now()).total_seconds() > settings.LEASE_SECONDS * 2 / 3:
        return True
    end = _lease_end()
    if held := _held(job).update(**end):
        job.lease_until = end["lease_until"]
    return bool(held)


def asked_again(job: Job) -> bool:
    return _held(job).filter(asked__gt=job.asked).exists()


def finish(job: Job) -> None:
    """Nothing was left to do, unless more was asked for meanwhile."""
    # The condition is part of the DELETE, so a request that arrives at this moment is not lost.
    if not _held(job).filter(asked=job.asked).delete()[0]:
        release(job, served=True)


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
