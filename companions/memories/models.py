import uuid
from datetime import datetime

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from companions.accounts.models import Category, Person
from companions.conversations.models import Companion, Message
from companions.language.facts.occasions import Dates

MAX_MEMORY = 1000


class Memory(models.Model):
    """One fact about a person, in words that all its witnesses heard. A correction is another memory."""

    class Status(models.TextChoices):
        CURRENT = "current", _("Current")
        REPLACED = "replaced", _("Replaced")

    class Reason(models.TextChoices):
        """Why it is replaced. "Expired" is worked out from the dates, and never stored."""

        CONTRADICTED = "contradicted", _("Replaced")
        ENDED = "ended", _("Ended")
        EXPIRED = "expired", _("Expired")
        FORGOTTEN = "forgotten", _("Forgotten on request")

    class Note(models.TextChoices):
        GOAL = "goal", _("Goal")
        EXERCISE = "exercise", _("Exercise")
        HELPS = "helps", _("What helps")

    person = models.ForeignKey(Person, models.CASCADE, related_name="memories", db_index=False)
    uid = models.UUIDField(default=uuid.uuid4)
    text = models.TextField()
    category = models.CharField(max_length=12, choices=Category)
    status = models.CharField(max_length=8, choices=Status, default=Status.CURRENT)
    reason = models.CharField(max_length=12, choices=Reason, blank=True)
    # Told as any other, and never promoted.
    private = models.BooleanField(default=False)
    note = models.CharField(max_length=8, choices=Note, blank=True)
    frame = models.JSONField()
    vector = models.BinaryField(default=b"")
    encoder = models.CharField(max_length=255, blank=True)
    metadata = models.JSONField(null=True)
    # When it was last said, or marked as still true.
    said_at = models.DateTimeField()
    # When something against it was last said. This outlives the other memory.
    contradicted_at = models.DateTimeField(null=True)
    # When the person last vouched for it by hand. That is no hearing.
    confirmed_at = models.DateTimeField(null=True)
    # When a plan, a stay or an ending takes place. The end is exclusive.
    starts_at = models.DateTimeField(null=True)
    ends_at = models.DateTimeField(null=True)
    expires_at = models.DateTimeField(null=True)
    # When a first message last opened with it.
    opened_at = models.DateTimeField(null=True)
    replaced_by = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    # The line that ended it and put no other memory in its place.
    ended_by = models.ForeignKey(Message, models.SET_NULL, null=True, related_name="+")
    # Memories that seem to contradict this one, though the person says that both are true.
    coexists_with = models.ManyToManyField("self")
    # The next incremental pass has to look at it.
    to_review = models.BooleanField(default=False)
    # The person's `memory_revision` when it or its observations last changed, by which a cache finds what is new.
    revision = models.PositiveBigIntegerField(default=0)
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
        indexes = [
            models.Index(fields=["person"], condition=Q(to_review=True), name="memory_to_review"),
            models.Index(fields=["person", "revision"], name="memory_by_revision"),
        ]

    def __str__(self) -> str:
        return f"memory {self.uid}"

    @property
    def dates(self) -> Dates:
        return Dates(self.starts_at, self.ends_at, self.expires_at)

    def make_current(self) -> None:
        for name, value in CURRENT_AGAIN.items():
            setattr(self, name, value)

    def end_as_of(self, now: datetime) -> tuple[str, datetime | None]:
        """Why it is no longer told, and since when. The reason is empty while it is told."""
        if self.status == self.Status.REPLACED:
            return self.reason or self.Reason.CONTRADICTED, self.contradicted_at
        return (self.Reason.EXPIRED, self.expires_at) if self.dates.is_expired(now) else ("", None)

    @staticmethod
    def told_at(now: datetime) -> Q:
        """`end_as_of` giving no reason, for a query."""
        return Q(status=Memory.Status.CURRENT) & (Q(expires_at=None) | Q(expires_at__gt=now))


CURRENT_AGAIN = {"status": Memory.Status.CURRENT, "reason": "", "replaced_by": None, "ended_by": None}
"""The fields of a memory that is no longer replaced."""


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
    # When the import that brought it was made, which also tells one import from another.
    imported_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["memory", "companion", "message_number"], name="heard_once_a_message"),
            models.UniqueConstraint(fields=["person", "origin"], condition=~Q(origin=""), name="origin_unique"),
            models.CheckConstraint(
                condition=Q(session__isnull=True) | Q(companion__isnull=False, message_number__isnull=False),
                name="evidence_has_a_witness",
            ),
        ]


class ChatRequest(models.Model):
    """Something that the person asked of their memory in a line, and the memories that it touched."""

    class Kind(models.TextChoices):
        REMEMBER = "remember", _("Remember this")
        SKIP = "skip", _("Don't remember this")
        FORGET = "forget", _("Forget this")
        AVOID = "avoid", _("Don't bring this up")
        SECRET = "secret", _("In confidence")

    person = models.ForeignKey(Person, models.CASCADE, related_name="chat_requests")
    message = models.ForeignKey(Message, models.CASCADE, related_name="requests")
    kind = models.CharField(max_length=8, choices=Kind)
    memories = models.ManyToManyField(Memory, related_name="requests")
    # The person took it back, so reading the line again must not honour it again.
    withdrawn = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["message", "kind"], name="asked_once_a_message")]


class Tombstone(models.Model):
    """Keeps lines that were waiting when a memory was deleted from bringing it back. Dropped once none wait.

    It holds no words: keyed hashes of the telltale stems and of the claim, and the signs of the vector.
    """

    person = models.ForeignKey(Person, models.CASCADE, related_name="tombstones")
    telltales = models.JSONField(default=list)
    claim = models.JSONField(default=dict)
    signs = models.BinaryField(default=b"")
    # False for one from before hashes were made with the person's secret.
    keyed = models.BooleanField(default=False)
    # All memories were deleted, so nothing received before is learnt.
    everything = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
