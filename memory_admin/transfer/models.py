import uuid
from collections import Counter
from typing import Any, Self

from django.db import models
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from companions.accounts.models import Person
from companions.conversations.models import Companion, Conversation, Message
from companions.conversations.readers import own
from companions.memories.models import Observation


class Imports(models.QuerySet["Import"]):
    def running(self) -> Self:
        return self.filter(state=Import.State.RUNNING)

    def waiting(self) -> Self:
        """Stopped on a question, with the file kept for its answer."""
        return self.filter(state=Import.State.FAILED, problem__has_key="question")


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
    # {template, values, member}, so that it can be shown in the reader's language. While the file is kept for an
    # answer, also question: {option, choices}.
    problem = models.JSONField(null=True)
    # What it stored is known by this time too: its lines were received then, and its observations imported.
    created_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)
    undone_at = models.DateTimeField(null=True)

    objects = Imports.as_manager()

    class Meta:
        indexes = [models.Index(fields=["person"], condition=Q(state="running"), name="import_running")]

    def __str__(self) -> str:
        return f"import {self.uid}"

    @property
    def is_running(self) -> bool:
        return self.state == self.State.RUNNING

    @property
    def is_restore(self) -> bool:
        return self.format == own.FORMAT

    @property
    def question(self) -> dict[str, Any] | None:
        return self.problem.get("question") if self.problem else None

    @property
    def lines(self) -> QuerySet[Message]:
        return Message.objects.filter(person=self.person_id, imported=True, received_at=self.created_at)

    @property
    def conversations(self) -> QuerySet[Conversation]:
        return Conversation.objects.filter(pk__in=self.lines.values("conversation"))

    @property
    def observations(self) -> QuerySet[Observation]:
        return Observation.objects.filter(person=self.person_id, imported_at=self.created_at)

    def count(self, what: str, number: int = 1) -> None:
        self.counts = dict(Counter(self.counts) + Counter({what: number}))

    def skip(self, reason: str, number: int = 1) -> None:
        self.skipped = dict(Counter(self.skipped) + Counter({reason: number}))

    def notice(self, reason: str, number: int = 1) -> None:
        self.notices = dict(Counter(self.notices) + Counter({reason: number}))
