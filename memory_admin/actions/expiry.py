"""An expiry that a client gives with what the person said, before it is known which memories that will make."""

from collections.abc import Iterable
from datetime import datetime

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from companions.accounts.locking import locked
from companions.accounts.models import Person
from companions.conversations.models import Companion
from companions.language.facts.relations import OFF_LIMITS
from companions.memories.models import Memory, Observation
from companions.memories.notebook import fact_of
from memory_admin.actions.memories import set_expiry


class Expiry:
    """Made before the words are stored. It never cuts short what was known for good, or known to another companion."""

    def __init__(self, person: Person, companion: Companion, at: datetime | None) -> None:
        self._person, self._at = person, at
        by_others = Observation.objects.filter(memory=OuterRef("pk")).exclude(companion=companion)
        spared = person.memories.filter(Memory.told_at(timezone.now()), Q(expires_at=None) | Exists(by_others))
        self._spared = set(spared.values_list("pk", flat=True)) if at else set()

    def give_to(self, memories: Iterable[Memory]) -> None:
        if self._at:
            with locked(self._person):
                for memory in memories:
                    if memory.pk not in self._spared and fact_of(memory).frame.main.attribute != OFF_LIMITS:
                        set_expiry(self._person, memory, self._at)
