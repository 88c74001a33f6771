"""Whether work is getting done, as admins, operators and people are told it."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import Count, Min, Q
from django.utils import timezone

from memory_admin.queue import signals
from memory_admin.queue.models import Job, Signal

LLM_TROUBLE_SHOWN = timedelta(minutes=15)


@dataclass(frozen=True)
class Health:
    running: bool
    last_seen: datetime | None
    backlog: int  # people whose work is waiting
    waiting_since: datetime | None
    failing: int
    encoder: str  # ready, loading, unavailable or off; blank before any worker has run
    llm_trouble: str


def worker_health(organization_id: int | None = None) -> Health:
    now = timezone.now()
    latest = {signal.name: signal for signal in Signal.objects.all()}
    worker, trouble = latest.get(signals.WORKER), latest.get(signals.LLM_TROUBLE)
    jobs = Job.objects.filter(person__organization_id=organization_id) if organization_id else Job.objects.all()
    counts = jobs.aggregate(backlog=Count("pk"), failing=Count("pk", filter=Q(failures__gt=0)), since=Min("created_at"))
    silence = timedelta(seconds=max(6 * settings.SWEEP_SECONDS, settings.LEASE_SECONDS))
    return Health(
        running=worker is not None and now - worker.at < silence,
        last_seen=worker.at if worker else None,
        backlog=counts["backlog"],
        waiting_since=counts["since"],
        failing=counts["failing"],
        encoder=worker.detail if worker else "",
        llm_trouble=trouble.detail if trouble and now - trouble.at < LLM_TROUBLE_SHOWN else "",
    )
