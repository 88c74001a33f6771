"""Lines that wait for a worker."""

from typing import Literal

from django.db.models import QuerySet

from companions.accounts.models import Person
from companions.conversations.models import Message

Stage = Literal["to_index", "to_learn"]


def pending_lines(person: Person, stage: Stage) -> QuerySet[Message]:
    """In the order of work: live chat before imports, then by arrival."""
    return Message.objects.filter(person=person, set_aside=False, **{stage: True}).order_by("imported", "number")
