"""How far a new organization has come toward its first collective fact."""

from dataclasses import dataclass

from django.conf import settings
from django.db.models import Q, QuerySet

from collective.models import TraceEntry
from companions.accounts.models import ApiKey, Person
from companions.conversations.cast import DISCREET, can_witness, organization_companions
from companions.conversations.models import Companion, Message
from companions.memories.models import Observation

WITNESSES_NEEDED = 2


@dataclass(frozen=True)
class Checklist:
    companions: bool
    key: bool
    line: bool
    memory: bool
    # None while collective memory is off.
    consensus: bool | None


def checklist_of(organization_id: int, *, viewer: Person | None = None) -> Checklist:
    """Of personal keys, only the viewer's own count."""
    witnesses = sum(map(can_witness, organization_companions(organization_id).defer("persona")))
    keys = ApiKey.objects.filter(Q(person=None) | Q(person=viewer), organization_id=organization_id, revoked_at=None)
    lines = Message.objects.filter(role=Message.Role.USER, conversation__cast__in=_in_the_open(organization_id))
    return Checklist(
        companions=witnesses >= WITNESSES_NEEDED,
        key=keys.exists(),
        line=lines.exists(),
        memory=_has_memory(organization_id),
        consensus=_had_consensus(organization_id) if settings.COLLECTIVE_MEMORY_ENABLED else None,
    )


def is_finished(organization_id: int) -> bool:
    """Its last step is done, by whatever way."""
    return (_had_consensus if settings.COLLECTIVE_MEMORY_ENABLED else _has_memory)(organization_id)


def _in_the_open(organization_id: int) -> QuerySet[Companion]:
    """A step that any other companion could tick would be a sign that someone talks to it."""
    return Companion.objects.filter(organization_id=organization_id).exclude(DISCREET)


def _has_memory(organization_id: int) -> bool:
    return Observation.objects.filter(companion__in=_in_the_open(organization_id)).exists()


def _had_consensus(organization_id: int) -> bool:
    return TraceEntry.objects.filter(organization_id=organization_id, event=TraceEntry.Event.PROMOTED).exists()
