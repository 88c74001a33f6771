"""Deleting lines, and withholding them."""

from collections.abc import Callable, Collection

from django.db.models import QuerySet

from companions.accounts.deletion_marks import mark_deleted
from companions.accounts.models import Person
from companions.associations import store as associations
from companions.batches import in_batches
from companions.conversations import digest
from companions.conversations.log import copy_key
from companions.conversations.models import Conversation, Message
from memory_admin.erasure.residue import erasing
from memory_admin.queue.jobs import request_work


def delete_messages(person: Person, messages: QuerySet[Message]) -> None:
    """The memories learnt from them stay, with their observations but without the lines' metadata."""
    with erasing(person):
        messages = messages.filter(person=person)
        client_ids = dict(messages.values_list("pk", "client_id"))
        mark_deleted(person, "message", client_ids.values())
        sent = messages.values_list("conversation__client_id", "at", "text")
        mark_deleted(person, "copy", (copy_key(*line) for line in sent.iterator()))
        person.memories.filter(observations__message__in=messages.exclude(metadata=None)).update(metadata=None)
        _take_out(person, client_ids, lambda lines: lines.delete())


def delete_message(person: Person, message: Message) -> None:
    delete_messages(person, person.messages.filter(pk=message.pk))


def delete_conversation(person: Person, conversation: Conversation) -> None:
    with erasing(person):
        delete_messages(person, conversation.messages.all())
        conversation.delete()


def withhold(person: Person, line_ids: Collection[int]) -> None:
    """The lines stay in their owner's log, and go nowhere else."""
    if line_ids:
        with erasing(person):
            _take_out(person, line_ids, lambda lines: lines.update(withheld=True, to_learn=False))


def _take_out(person: Person, line_ids: Collection[int], change: Callable[[QuerySet[Message]], object]) -> None:
    """Makes the change, and removes all that was derived from the lines."""
    heard_by: set[int] = set()
    for chunk in in_batches(sorted(line_ids)):
        seats = Conversation.cast.through.objects.filter(conversation__messages__in=chunk)
        heard_by.update(seats.values_list("companion_id", flat=True).distinct())
        digest.forget_lines(chunk)
        change(Message.objects.filter(pk__in=chunk))
    associations.forget_lines(person, heard_by=heard_by)
    request_work(person)
