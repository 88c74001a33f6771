"""Tells the person when their words could not be told from their front end's, and which setting would help."""

from datetime import timedelta

from django.utils import timezone

from companions.accounts.models import Person
from memory_admin.actions.turns.models import Doubt

SHOWN_FOR = timedelta(days=7)


def note_doubt(person: Person, cause: str) -> None:
    person.doubts.update_or_create(cause=cause, defaults={"at": timezone.now()})


def recent_doubts(person: Person) -> list[Doubt]:
    return list(person.doubts.filter(at__gte=timezone.now() - SHOWN_FOR).order_by("-at"))
