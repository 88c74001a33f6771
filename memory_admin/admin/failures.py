"""Failed work, as ids and the type of an exception, with a way to try it again."""

from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from memory_admin.admin.base import StaffAdmin, site
from memory_admin.queue import failures
from memory_admin.queue.models import FailedLine, FailingJob
from memory_admin.work.isolation import retry_lines


class FailureAdmin(StaffAdmin):
    list_select_related = ["person__organization"]
    actions = ["retry"]

    @admin.display(description=_("organization"))
    def organization(self, row: Any) -> str:
        return row.person.organization.slug

    def report(self, request: HttpRequest, count: int) -> None:
        messages.success(request, _("Queued again: %(count)s.") % {"count": count})


@admin.register(FailingJob, site=site)
class FailingJobAdmin(FailureAdmin):
    list_display = ["id", "organization", "user", "error", "failures", "due_at"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[FailingJob]:
        return failures.failing_jobs()

    @admin.action(description=_("Retry now"))
    def retry(self, request: HttpRequest, jobs: QuerySet[FailingJob]) -> None:
        self.report(request, failures.retry_jobs(jobs))


@admin.register(FailedLine, site=site)
class FailedLineAdmin(FailureAdmin):
    list_display = ["id", "organization", "user", "error", "attempts"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[FailedLine]:
        return failures.failed_lines().defer("text", "metadata")

    @admin.action(description=_("Retry now"))
    def retry(self, request: HttpRequest, lines: QuerySet[Any]) -> None:
        self.report(request, retry_lines(lines))
