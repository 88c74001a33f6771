"""Which of a person's steps have work. One query finds out, so that a round spends nothing on the others."""

from typing import Any, NamedTuple

from django.conf import settings
from django.db.models import BooleanField, Exists, ExpressionWrapper, F, Q, QuerySet
from django.db.models.functions import Coalesce
from django.db.models.lookups import GreaterThanOrEqual
from django.utils.translation import gettext as _

from companions.accounts.models import Person
from companions.associations.live import NEAR
from companions.associations.recording import CHECK_EVERY
from companions.conversations.models import Session
from companions.conversations.pending import pending_lines
from companions.errors import NotFound
from companions.lookups import Prepared
from companions.memories.models import Memory
from memory_admin.transfer.models import Import

# Readers of associations take the latest lines from the log itself, so those are recorded several turns at a time.
UNRECORDED_LINES = NEAR * 3 // 4
BACKLOG_LINES = 16


class Agenda(NamedTuple):
    importing: bool
    to_index: bool
    to_learn: bool
    backlog: bool
    """Enough lines wait to keep two cores busy."""
    to_digest: bool
    to_associate: bool
    to_review: bool


def read_agenda(person_id: int) -> tuple[Person, Agenda]:
    for person in _with_agenda(person_id):
        due = Agenda(*(bool(getattr(person, name)) for name in Agenda._fields))
        return person, due._replace(to_review=due.to_review and settings.COLLECTIVE_MEMORY_ENABLED)
    raise NotFound(_("No such person."))


def _conditions(person: int) -> dict[str, Q]:
    recorded, unchecked = (Coalesce(F(f"association_progress__{name}"), 0) for name in ("number", "unchecked"))
    return {
        "importing": Q(Exists(Import.objects.filter(person=person, state=Import.State.RUNNING))),
        "to_index": Q(Exists(pending_lines(person, "to_index"))),
        "to_learn": Q(Exists(pending_lines(person, "to_learn")), memory_enabled=True),
        "backlog": Q(Exists(pending_lines(person, "to_index")[BACKLOG_LINES:])),
        "to_digest": Q(Exists(Session.objects.filter(person=person, to_digest=True))),
        "to_associate": Q(last_number__gte=recorded + UNRECORDED_LINES) | Q(GreaterThanOrEqual(unchecked, CHECK_EVERY)),
        "to_review": Q(Exists(Memory.objects.filter(person=person, to_review=True))),
    }


@Prepared
def _with_agenda(person: int) -> QuerySet[Any]:
    flags = {name: ExpressionWrapper(due, BooleanField()) for name, due in _conditions(person).items()}
    return Person.objects.filter(pk=person).annotate(**flags)


@Prepared
def with_work_left(person: int) -> QuerySet[Any]:
    """The person, if a step that works in batches has more to do. A pass leaves nothing over."""
    due = _conditions(person)
    left = due["to_index"] | due["to_learn"] | due["to_digest"] | due["to_associate"]
    return Person.objects.filter(left, pk=person).values_list("pk")
