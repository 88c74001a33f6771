import uuid

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from companions.accounts.models import Category, Person
from companions.conversations.models import Companion, Message

MAX_MEMORY = 1000


class Memory(models.Model):
    """One fact about a person, in words that all its witnesses heard. A correction is another memory."""

    class Status(models.TextChoices):
        CURRENT = "current", _("Current")
        REPLACED = "replaced", _("Replaced")

    class Note(models.TextChoices):
        GOAL = "goal", _("Goal")
        EXERCISE = "exercise", _("Exercise")
        HELPS = "helps", _("What helps")

    person = models.ForeignKey(Person, models.CASCADE, related_name="memories", db_index=False)
    uid = models.UUIDField(default=uuid.uuid4)
    text = models.TextField()
    category = models.CharField(max_length=12, choices=Category)
    status = models.CharField(max_length=8, choices=Status, default=Status.CURRENT)
    note = models.CharField(max_length=8, choices=Note, blank=True)
    frame = models.JSONField()
    vector = models.BinaryField(default=b"")
    encoder = models.CharField(max_length=255, blank=True)
    metadata = models.JSONField(null=True)
    # When it was last said, or marked as still true.
    said_at = models.DateTimeField()
    # When something against it was last said. This outlives the other memory.
    contradicted_at = models.DateTimeField(null=True)
    replaced_by = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    # Memories that seem to contradict this one, though the person says that both are true.
    coexists_with = models.ManyToManyField("self")
    # The next incremental pass has to look at it.
    to_review = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name_plural = "memories"
        constraints = [
            models.UniqueConstraint(fields=["person", "uid"], name="memory_uid_unique"),
            models.CheckConstraint(condition=Q(category__in=Category.values), name="memory_category_known"),
            models.CheckConstraint(condition=Q(status__in=["current", "replaced"]), name="memory_status_known"),
            models.CheckConstraint(
                condition=Q(note="") | Q(note__in=["goal", "exercise", "helps"], category="sensitive", to_review=False),
                name="notes_stay_out_of_passes",
            ),
        ]
        indexes = [models.Index(fields=["person"], condition=Q(to_review=True), name="memory_to_review")]

    def __str__(self) -> str:
        return f"memory {self.uid}"


class Observation(models.Model):
    """One companion hearing one fact, in one session. With no session it was added by hand, and is no evidence."""

    person = models.ForeignKey(Person, models.CASCADE, related_name="observations")
    memory = models.ForeignKey(Memory, models.CASCADE, related_name="observations")
    companion = models.ForeignKey(Companion, models.CASCADE, null=True, related_name="observations")
    session = models.UUIDField(null=True)
    cast_key = models.CharField(max_length=255, blank=True)
    message = models.ForeignKey(Message, models.SET_NULL, null=True, related_name="observations")
    # Tells one message from another even after they are deleted.
    message_number = models.PositiveBigIntegerField(null=True)
    # The fact as it was put this time.
    text = models.TextField()
    # Where a memory that was not heard comes from, such as its id in an imported file.
    origin = models.CharField(max_length=255, blank=True)
    said_at = models.DateTimeField()
    # Said before a contradiction, so it never counts again.
    superseded = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["memory", "companion", "message_number"], name="heard_once_a_message"),
            models.UniqueConstraint(fields=["person", "origin"], condition=~Q(origin=""), name="origin_unique"),
            models.CheckConstraint(
                condition=Q(session__isnull=True) | Q(companion__isnull=False, message_number__isnull=False),
                name="evidence_has_a_witness",
            ),
        ]


class Tombstone(models.Model):
    """Keeps lines that were waiting when a memory was deleted from bringing it back. Dropped once none wait.

    It holds no words: hashes of the telltale stems and of the claim, and the signs of the vector.
    """

    person = models.ForeignKey(Person, models.CASCADE, related_name="tombstones")
    telltales = models.JSONField(default=list)
    claim = models.JSONField(default=dict)
    signs = models.BinaryField(default=b"")
    # All memories were deleted, so nothing received before is learnt.
    everything = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
