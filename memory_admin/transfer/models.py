import uuid
from collections import Counter

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from companions.accounts.models import Person
from companions.conversations.models import Companion


class Import(models.Model):
    """An uploaded file, worked off in batches. The row outlives the file as its report."""

    class State(models.TextChoices):
        RUNNING = "running", _("Importing")
        DONE = "done", _("Done")
        FAILED = "failed", _("Stopped")
        CANCELLED = "cancelled", _("Cancelled")

    person = models.ForeignKey(Person, models.CASCADE, related_name="imports")
    uid = models.UUIDField(default=uuid.uuid4, unique=True)
    companion = models.ForeignKey(Companion, models.SET_NULL, null=True, related_name="+")
    format = models.CharField(max_length=16)
    # The file's name and how to read it. They may hold the person's words, so they go with the file.
    options = models.JSONField(default=dict)
    # Started by the organization's key or the operator, and so allowed to add the organization's companions.
    trusted = models.BooleanField(default=False)
    state = models.CharField(max_length=9, choices=State, default=State.RUNNING)

    # Items stored so far. A file always gives the same items, so this is where to resume.
    position = models.PositiveBigIntegerField(default=0)
    progress = models.FloatField(default=0)
    # Batches begun since one last ended, which is all that a file that kills its worker leaves behind.
    attempts = models.PositiveSmallIntegerField(default=0)
    # What a restore has to carry from one batch to the next.
    carried = models.JSONField(default=dict)

    counts = models.JSONField(default=dict)
    skipped = models.JSONField(default=dict)
    notices = models.JSONField(default=dict)
    # {template, values, member}, so that it can be shown in the reader's language.
    problem = models.JSONField(null=True)
    created_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["person"], condition=Q(state="running"), name="import_running")]

    def __str__(self) -> str:
        return f"import {self.uid}"

    @property
    def is_running(self) -> bool:
        return self.state == self.State.RUNNING

    def count(self, what: str, number: int = 1) -> None:
        self.counts = dict(Counter(self.counts) + Counter({what: number}))

    def skip(self, reason: str, number: int = 1) -> None:
        self.skipped = dict(Counter(self.skipped) + Counter({reason: number}))

    def notice(self, reason: str, number: int = 1) -> None:
        self.notices = dict(Counter(self.notices) + Counter({reason: number}))
