"""Deleting lines, and withholding them. The number of queries does not depend on the number of lines."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from django.db.models import QuerySet

from companions.accounts.deletion_marks import mark_deleted
from companions.accounts.models import Person
from companions.associations import store as associations
from companions.batches import Among, delete_rows
from companions.conversations import digest
from companions.conversations.models import Conversation, Message
from companions.conversations.removed_words import mark_words_deleted
from companions.conversations.resending import copy_key
from memory_admin.erasure.residue import erasing
from memory_admin.queue.jobs import request_work


def delete_messages(person: Person, messages: QuerySet[Message]) -> None:
    """Leaves marks, so that a copy that is sent or imported again stays deleted."""
    with erasing(person):
        messages = messages.filter(person=person)
        mark_deleted(person, "message", messages.values_list("client_id", flat=True))
        sent = messages.values_list("conversation__client_id", "at", "text")
        mark_deleted(person, "copy", (copy_key(*line) for line in sent.iterator()))
        mark_words_deleted(person, messages.order_by("number").values_list("text", flat=True).iterator())
        discard_lines(person, messages)


def discard_lines(person: Person, lines: QuerySet[Message]) -> None:
    """Leaves no marks, so the same lines can be imported again.

    The memories learnt from them stay, with their observations but without the lines' metadata.
    """
    with erasing(person):
        lines = lines.filter(person=person)
        line_ids = list(lines.values_list("pk", flat=True))
        person.memories.filter(observations__message__in=lines.exclude(metadata=None)).update(metadata=None)
        with _removing_what_was_derived(person, line_ids) as found:
            delete_rows(found)


def delete_message(person: Person, message: Message) -> None:
    delete_messages(person, person.messages.filter(pk=message.pk))


def delete_conversation(person: Person, conversation: Conversation) -> None:
    with erasing(person):
        delete_messages(person, conversation.messages.all())
        delete_rows(person.conversations.filter(pk=conversation.pk))


def withhold(person: Person, line_ids: Collection[int]) -> None:
    """The lines stay in their owner's log, and go nowhere else."""
    change_lines(person, line_ids, withheld=True, to_learn=False)
    if line_ids:
        # A tool call repeats a line's words in a form that cannot be recognised.
        person.stored_responses.filter(Among("calls_for", line_ids)).delete()


def change_lines(person: Person, line_ids: Collection[int], **marks: bool) -> None:
    """Gives lines a mark that limits their use, such as `off_record`, and has what came from them made again."""
    if line_ids:
        # A story keeps its topics and its summary.
        with erasing(person), _removing_what_was_derived(person, line_ids, topics=set(marks) != {"fiction"}) as lines:
            lines.update(**marks)
            associations.relearn_lines(person, line_ids)


@contextmanager
def _removing_what_was_derived(
    person: Person, line_ids: Collection[int], *, topics: bool = True
) -> Iterator[QuerySet[Message]]:
    """The block deletes or withholds the lines. Topics and summaries lose them before it, and associations after."""
    lines = Message.objects.filter(Among("pk", line_ids))
    seats = Conversation.cast.through.objects.filter(conversation__in=lines.values("conversation"))
    heard_by = set(seats.values_list("companion_id", flat=True).distinct())
    if topics:
        digest.forget_lines(list(line_ids))
    yield lines
    associations.forget_lines(person, heard_by=heard_by)
    request_work(person)
