"""Lines that wait for a worker."""

from typing import Literal

from django.db.models import QuerySet

from companions.accounts.models import Person
from companions.conversations.models import Message
from companions.lookups import Prepared

Stage = Literal["to_index", "to_learn"]


def pending_lines(person: Person | int, stage: Stage) -> QuerySet[Message]:
    """In the order of work: live chat before imports, then by arrival."""
    return Message.objects.filter(person=person, set_aside=False, **{stage: True}).order_by("imported", "number")


def first_pending(person: Person, stage: Stage, limit: int) -> list[Message]:
    """Lines to learn from come with their session and conversation."""
    return _FIRST[stage](person.pk, limit)


_FIRST = {
    "to_index": Prepared(lambda person, limit: pending_lines(person, "to_index")[:limit]),
    "to_learn": Prepared(
        lambda person, limit: pending_lines(person, "to_learn").select_related("session", "conversation")[:limit]
    ),
}
