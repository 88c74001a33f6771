from django.db import models
from django.utils import timezone

from companions.accounts.models import Person
from companions.conversations.models import Companion, Message


class Turn(models.Model):
    """How a line is known when a front end sends it again, even once it is deleted. It holds keyed hashes, no words."""

    person = models.ForeignKey(Person, models.CASCADE, related_name="proxy_turns", db_index=False)
    # Null once the line is deleted, or discarded.
    line = models.OneToOneField(Message, models.SET_NULL, null=True, related_name="+")
    companion = models.ForeignKey(Companion, models.SET_NULL, null=True, related_name="+")
    # The turn that it follows. Edits and regenerated replies make this a tree.
    parent = models.ForeignKey("self", models.DO_NOTHING, null=True, related_name="children")
    by_person = models.BooleanField()
    digest = models.CharField(max_length=32)
    # For a chat's first turn, that of whatever came before it in the history, logged or not.
    digest_before = models.CharField(max_length=32, blank=True)
    # Those of the paragraphs that came joined to it, and turned out to be the front end's own notes.
    note_digests = models.JSONField(null=True)
    chat = models.CharField(max_length=32)
    session = models.CharField(max_length=32)
    # It was first said somewhere else, so it is no evidence.
    copied = models.BooleanField(default=False)
    # Regenerated, or left behind by an edit. Unlike a deleted turn, it comes back if the person goes on from it.
    discarded = models.BooleanField(default=False)
    was_off_record = models.BooleanField(default=False)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [
            models.Index(fields=["person", "digest"], name="turn_by_digest"),
            models.Index(fields=["chat", "id"], name="turn_in_chat"),
        ]


class Doubt(models.Model):
    """When the person's words last could not be told from their front end's, and why."""

    class Cause(models.TextChoices):
        JOINED = "joined"
        ONE_MESSAGE = "one_message"
        WRAPPED = "wrapped"
        QUOTED = "quoted"

    person = models.ForeignKey(Person, models.CASCADE, related_name="doubts", db_index=False)
    cause = models.CharField(max_length=12, choices=Cause)
    at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["person", "cause"], name="one_doubt_a_cause")]


class StoredResponse(models.Model):
    """A place in a chat that a client can go on from without sending the history. The lines are read from the log."""

    person = models.ForeignKey(Person, models.CASCADE, related_name="stored_responses")
    uid = models.CharField(max_length=64, unique=True)
    companion = models.ForeignKey(Companion, models.CASCADE, related_name="+")
    turn = models.ForeignKey(Turn, models.CASCADE, null=True, related_name="+")
    chat_id = models.CharField(max_length=255, blank=True)
    # What the log does not hold: the client's system messages, and the tool calls of an exchange that is under way.
    # As JSON text, since PostgreSQL's JSON cannot hold every string.
    messages = models.TextField()
    # The person's line that those calls serve. They go when it is deleted or withheld.
    calls_for = models.ForeignKey(Message, models.CASCADE, null=True, related_name="+")
    at = models.DateTimeField(default=timezone.now)
