"""Work that failed, and trying it again. Of a failure, only ids and the type of the exception are ever shown."""

from django.db.models import QuerySet
from django.utils import timezone

from memory_admin.queue.models import FailedLine, FailingJob
from memory_admin.queue.waking import wake


def failing_jobs() -> QuerySet[FailingJob]:
    return FailingJob.objects.filter(failures__gt=0)


def failed_lines() -> QuerySet[FailedLine]:
    return FailedLine.objects.filter(set_aside=True)


def retry_jobs(jobs: QuerySet[FailingJob]) -> int:
    """Ends their back-off."""
    count = jobs.update(due_at=timezone.now())
    wake()
    return count
