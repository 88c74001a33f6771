"""The collective layer points at memories and copies no words, so deleting a memory erases them here too."""

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from collective.search_keys import KeysIndex
from companions.accounts.models import Category, Organization, Person
from companions.memories.models import Memory


class Fact(models.Model):
    """A memory that reached consensus. If it falls and rises again, that is another fact."""

    class Status(models.TextChoices):
        ACTIVE = "active", _("Active")
        INVALIDATED = "invalidated", _("Invalidated")

    class Reason(models.TextChoices):
        CONTRADICTED = "contradicted", _("Contradicted by something said later")
        ERASED = "erased", _("Erased by the person")
        NO_EVIDENCE = "no_evidence", _("Its evidence was deleted")
        NOT_PROMOTABLE = "not_promotable", _("Its category is no longer promotable")

    person = models.ForeignKey(Person, models.CASCADE, related_name="facts")
    memory = models.ForeignKey(Memory, models.SET_NULL, null=True, related_name="facts")
    category = models.CharField(_("category"), max_length=12, choices=Category)
    status = models.CharField(_("status"), max_length=11, choices=Status, default=Status.ACTIVE)
    reason = models.CharField(_("reason"), max_length=14, choices=Reason, blank=True)
    confidence = models.FloatField()
    # The observations counted: [{id, companion, session, cast, message, at}].
    evidence = models.JSONField(default=list)
    sessions = models.PositiveIntegerField(_("sessions"))
    first_confirmed = models.DateTimeField(_("first confirmed"))
    last_confirmed = models.DateTimeField(_("last confirmed"))
    promoted_at = models.DateTimeField(_("promoted"), default=timezone.now)
    invalidated_at = models.DateTimeField(_("invalidated"), null=True)

    class Meta:
        verbose_name = _("fact")
        verbose_name_plural = _("facts")
        constraints = [
            models.UniqueConstraint(fields=["memory"], condition=Q(status="active"), name="one_active_fact_a_memory"),
            models.CheckConstraint(condition=Q(confidence__range=(0, 1)), name="confidence_is_a_share"),
            models.CheckConstraint(condition=~Q(category="sensitive"), name="sensitive_never_rises"),
            models.CheckConstraint(
                condition=Q(status="active", reason="", invalidated_at__isnull=True)
                | (Q(status="invalidated", invalidated_at__isnull=False) & ~Q(reason="")),
                name="invalidated_says_why_and_when",
            ),
        ]

    def __str__(self) -> str:
        return f"fact {self.pk}"

    @property
    def text(self) -> str:
        return self.memory.text if self.memory else ""

    @property
    def is_active(self) -> bool:
        """An erased fact is out at once, before the pass that records it."""
        return self.status == self.Status.ACTIVE and self.memory_id is not None


class Profile(models.Model):
    """One version of the profile: the facts that were active then."""

    person = models.ForeignKey(Person, models.CASCADE, related_name="profiles", db_index=False)
    version = models.PositiveIntegerField()
    fact_ids = models.JSONField(default=list)
    # The same facts as a paragraph by the LLM, if there is one. Erasing any of them clears it.
    prose = models.TextField(blank=True)
    to_write = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["person", "version"], name="profile_version_unique")]


class TraceEntry(models.Model):
    class Event(models.TextChoices):
        PROMOTED = "promoted", _("Promoted")
        REINFORCED = "reinforced", _("Reinforced")
        INVALIDATED = "invalidated", _("Invalidated")
        DISCREPANCY = "discrepancy", _("Discrepancy")
        PROFILE_REGENERATED = "profile_regenerated", _("Profile regenerated")
        PASS_COMPLETED = "pass_completed", _("Pass completed")

    organization = models.ForeignKey(Organization, models.CASCADE, related_name="trace", db_index=False)
    person = models.ForeignKey(Person, models.CASCADE, related_name="trace", db_index=False)
    event = models.CharField(_("event"), max_length=20, choices=Event)
    fact = models.ForeignKey(Fact, models.CASCADE, null=True, related_name="trace")
    # Numbers and labels only: confidence, reason, version, or a pass's kind, counts and duration_ms.
    details = models.JSONField(default=dict)
    at = models.DateTimeField(_("when"), default=timezone.now)

    class Meta:
        verbose_name = _("trace entry")
        verbose_name_plural = _("trace")
        constraints = [
            models.CheckConstraint(
                condition=Q(event__in=["promoted", "reinforced", "invalidated", "discrepancy"], fact__isnull=False)
                | Q(event__in=["profile_regenerated", "pass_completed"], fact__isnull=True),
                name="trace_event_known",
            ),
        ]
        indexes = [
            models.Index(fields=["organization", "-at", "-id"], name="trace_of_organization"),
            models.Index(fields=["organization", "event", "-at", "-id"], name="trace_by_event"),
            models.Index(fields=["person", "-at", "-id"], name="trace_of_person"),
        ]

    def __str__(self) -> str:
        return f"{self.event} {self.pk}"


class Pass(TraceEntry):
    """The `pass_completed` entries, as Django admin lists them."""

    class Meta:
        proxy = True
        verbose_name = _("pass")
        verbose_name_plural = _("passes")


class PersonRollup(models.Model):
    """A row of the admins' list, kept by the passes. Someone who has only notes never gets one."""

    person = models.OneToOneField(Person, models.CASCADE, primary_key=True, related_name="rollup")
    organization = models.ForeignKey(Organization, models.CASCADE, related_name="+", db_index=False)
    user_id = models.CharField(max_length=255)
    # Ids of the companions that know them.
    agent_ids = models.JSONField(default=list)
    # What the search looks at; see search_keys.py.
    folded_id = models.TextField(default="")
    keys = models.JSONField(default=dict)
    has_memory = models.BooleanField(default=False)
    facts = models.PositiveIntegerField(default=0)
    profile_version = models.PositiveIntegerField(default=0)
    last_pass_at = models.DateTimeField(default=timezone.now)
    # The type of the exception, while their pass fails.
    failing = models.CharField(max_length=100, blank=True)
    # Something happened since their last deep pass.
    deep_due = models.BooleanField(default=False)

    class Meta:
        indexes = [
            models.Index(fields=["organization", "user_id"], name="rollup_by_user_id"),
            models.Index(fields=["organization", "facts", "person"], name="rollup_by_facts"),
            models.Index(fields=["organization", "last_pass_at", "person"], name="rollup_by_last_pass"),
            models.Index(fields=["person"], condition=Q(deep_due=True), name="rollup_deep_due"),
            models.Index(fields=["organization"], condition=~Q(failing=""), name="rollup_failing"),
            KeysIndex(fields=["keys"], name="rollup_by_keys"),
        ]


class OrganizationRollup(models.Model):
    organization = models.OneToOneField(Organization, models.CASCADE, primary_key=True, related_name="rollup")
    people = models.IntegerField(default=0)
    facts = models.IntegerField(default=0)
    profiles = models.IntegerField(default=0)
    last_pass_at = models.DateTimeField(null=True)


class DailyCount(models.Model):
    """Trace entries of one kind on one day (UTC)."""

    organization = models.ForeignKey(Organization, models.CASCADE, related_name="+", db_index=False)
    day = models.DateField()
    event = models.CharField(max_length=20, choices=TraceEntry.Event)
    count = models.IntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["organization", "day", "event"], name="daily_count_unique")]
