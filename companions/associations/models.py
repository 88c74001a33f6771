from django.db import models

from companions.accounts.models import Person
from companions.conversations.models import Companion


class Progress(models.Model):
    """How far the person's log has been turned into events."""

    person = models.OneToOneField(Person, models.CASCADE, primary_key=True, related_name="association_progress")
    number = models.PositiveBigIntegerField(default=0)
    # Events recorded since every companion was last found to have a recent snapshot.
    unchecked = models.PositiveIntegerField(default=0)


class Event(models.Model):
    """A companion heard these terms in the line with this number."""

    person = models.ForeignKey(Person, models.CASCADE, related_name="association_events", db_index=False)
    companion = models.ForeignKey(Companion, models.CASCADE, related_name="+")
    number = models.PositiveBigIntegerField()
    # [[stem, word], ...] in the order said.
    terms = models.JSONField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["person", "companion", "number"], name="association_event_unique")
        ]


class Snapshot(models.Model):
    """One graph after its events up to this number."""

    person = models.ForeignKey(Person, models.CASCADE, related_name="association_snapshots", db_index=False)
    companion = models.ForeignKey(Companion, models.CASCADE, related_name="+")
    number = models.PositiveBigIntegerField()
    state = models.BinaryField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["person", "companion", "number"], name="association_snapshot_unique")
        ]


class Declaration(models.Model):
    """A relation or a synonym stated outright. Unlike the rest, it cannot be rebuilt from the log."""

    class Kind(models.TextChoices):
        RELATION = "relation"
        SYNONYM = "synonym"

    person = models.ForeignKey(Person, models.CASCADE, related_name="declarations", db_index=False)
    companion = models.ForeignKey(Companion, models.CASCADE, related_name="+")
    kind = models.CharField(max_length=8, choices=Kind)
    stem = models.TextField()
    word = models.TextField()
    other_stem = models.TextField()
    other_word = models.TextField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["person", "companion", "kind", "stem", "other_stem"], name="declaration_unique"
            ),
            models.CheckConstraint(condition=models.Q(kind__in=["relation", "synonym"]), name="declaration_kind_known"),
        ]
