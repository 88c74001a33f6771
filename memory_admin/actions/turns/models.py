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
    words = models.CharField(max_length=32)
    # The words of whatever came before it in the history, logged or not.
    before = models.CharField(max_length=32, blank=True)
    chat = models.CharField(max_length=32)
    session = models.CharField(max_length=32)
    # A reply that was regenerated. Unlike a deleted one, it comes back if the person goes on from it.
    discarded = models.BooleanField(default=False)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [
            models.Index(fields=["person", "words"], name="turn_by_words"),
            models.Index(fields=["chat", "id"], name="turn_in_chat"),
        ]
