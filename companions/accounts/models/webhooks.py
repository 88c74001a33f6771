"""Where an organization wants to hear of changes, and each message on its way there."""

import uuid
from datetime import datetime

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from companions.accounts.models.people import Organization, Person


class Webhook(models.Model):
    class Event(models.TextChoices):
        FACT_PROMOTED = "fact.promoted", _("A fact is promoted")
        FACT_INVALIDATED = "fact.invalidated", _("A fact is invalidated")
        PROFILE_CREATED = "profile.created", _("A profile gets a new version")
        IMPORT_FINISHED = "import.finished", _("An import ends")
        PERSON_DELETED = "person.deleted", _("A person is deleted")

    organization = models.ForeignKey(Organization, models.CASCADE, related_name="webhooks")
    url = models.CharField(max_length=2000)
    # Kept as it is, since signing needs it.
    secret = models.CharField(max_length=64)
    old_secret = models.CharField(max_length=64, blank=True)
    old_secret_until = models.DateTimeField(null=True)
    events = models.JSONField(default=list)
    active = models.BooleanField(default=True)
    created_at = models.DateTimeField(default=timezone.now)
    # No worker sends to it before then: one is doing so, or it is slow and failing.
    busy_until = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"webhook {self.pk}"

    @property
    def secrets(self) -> list[str]:
        overlapping = self.old_secret_until and self.old_secret_until > timezone.now()
        return [self.secret, self.old_secret] if overlapping else [self.secret]


class Delivery(models.Model):
    class State(models.TextChoices):
        PENDING = "pending", _("Waiting")
        DELIVERED = "delivered", _("Delivered")
        FAILED = "failed", _("Given up")

    class Problem(models.TextChoices):
        STATUS = "status", _("The receiver did not accept it")
        PRIVATE = "private_address", _("The host has a private address")
        UNKNOWN_HOST = "unknown_host", _("The host name was not found")
        CONNECTION = "connection", _("The connection or its certificate failed")
        TIMEOUT = "timeout", _("No answer in time")

    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="deliveries")
    # None for a test, and for the news of a deletion, which has to outlive its person.
    person = models.ForeignKey(Person, models.CASCADE, null=True, related_name="+")
    uid = models.UUIDField(default=uuid.uuid4)
    event = models.CharField(max_length=32)
    # Ids and numbers only.
    data = models.JSONField(default=dict)
    state = models.CharField(max_length=9, choices=State, default=State.PENDING)
    created_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(default=timezone.now)
    attempts = models.PositiveSmallIntegerField(default=0)
    # Of the last attempt. The answer's body is never read.
    tried_at = models.DateTimeField(null=True)
    status = models.PositiveSmallIntegerField(null=True)
    problem = models.CharField(max_length=16, choices=Problem, blank=True)

    class Meta:
        indexes = [models.Index(fields=["webhook", "due_at"], condition=Q(state="pending"), name="delivery_due")]

    def __str__(self) -> str:
        return self.message_id

    @property
    def message_id(self) -> str:
        return f"msg_{self.uid.hex}"

    @property
    def next_attempt_at(self) -> datetime | None:
        return self.due_at if self.state == self.State.PENDING else None

    @property
    def is_due(self) -> bool:
        return self.state == self.State.PENDING and self.due_at <= timezone.now()
