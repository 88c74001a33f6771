from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from companions.accounts.models import Person
from companions.conversations.models import Message


class Job(models.Model):
    """There is work to do for this person. What it is, the pending rows say; this row serialises and paces it."""

    person = models.OneToOneField(Person, models.CASCADE, related_name="job")
    due_at = models.DateTimeField(_("due"), default=timezone.now)
    background = models.BooleanField(default=False)
    # Requests are numbered: a caller who waits is answered once `served` reaches their number.
    asked = models.PositiveBigIntegerField(default=1)
    served = models.PositiveBigIntegerField(default=0)
    # The latest request that wants a deep pass, or 0.
    deep_asked = models.PositiveBigIntegerField(default=0)
    lease = models.UUIDField(null=True)
    lease_until = models.DateTimeField(null=True)
    # Leases taken and never given back, which is all that a killed worker leaves behind.
    open_leases = models.PositiveIntegerField(default=0)
    failures = models.PositiveIntegerField(_("failures"), default=0)
    error = models.CharField(_("error"), max_length=100, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["background", "due_at"], name="job_next")]

    def __str__(self) -> str:
        return f"job {self.pk}"


class Signal(models.Model):
    """When something last happened in any process: a worker's sweep, the nightly run, trouble with the LLM."""

    name = models.CharField(max_length=32, primary_key=True)
    at = models.DateTimeField()
    detail = models.CharField(max_length=255, blank=True)


class FailingJob(Job):
    """A job that backs off, as Django admin lists it."""

    class Meta:
        proxy = True
        verbose_name = _("failing job")
        verbose_name_plural = _("failing jobs")


class FailedLine(Message):
    """A line that was set aside, as Django admin lists it: by its id alone."""

    class Meta:
        proxy = True
        verbose_name = _("failed line")
        verbose_name_plural = _("failed lines")
