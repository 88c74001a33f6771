"""Finds lines that were read before, and that may bear out, or end, what has only now come to light."""

from collections.abc import Collection, Sequence
from datetime import datetime

from django.conf import settings
from django.db.models import Exists, OuterRef, Q, QuerySet

from companions.accounts.models import Person
from companions.batches import Among
from companions.conversations.models import Companion, Message
from companions.conversations.search import open_index
from companions.language.encoder import get_encoder
from companions.memories.models import ChatRequest

_MOST_CANDIDATES = 400


def earlier_evidence(
    person: Person, values: Sequence[Collection[str]], *, beside: Sequence[Message], fewest: int = 1
) -> list[list[Message]]:
    """For each value's stems, the person's other lines that hold them, latest first.

    A value gets none unless `fewest` lines of the whole log hold it, which is known without a query.
    """
    if not values:
        return []
    with open_index(person, get_encoder(settings.ENCODER)) as index:
        holding = [set(index.lines_with(stems, before=float("inf"))) for stems in values]
    own = {line.pk for line in beside}
    others = [sorted(found - own, reverse=True)[:_MOST_CANDIDATES] if len(found) >= fewest else [] for found in holding]
    wanted = {pk for found in others for pk in found}
    lines = {line.pk: line for line in _evidence(person, Q(Among("pk", wanted)))} if wanted else {}
    return [[lines[pk] for pk in found if pk in lines] for found in others]


def changes_told_after(person: Person, at: datetime) -> list[Message]:
    return list(_evidence(person, Q(tells_a_change=True, at__gt=at)).order_by("at", "number")[:_MOST_CANDIDATES])


def _evidence(person: Person, which: Q) -> QuerySet[Message]:
    """Those that were read, and count. A line that a client relayed to a second companion was said only once."""
    lines = person.messages.filter(which, role=Message.Role.USER, kind=Message.Kind.UTTERANCE)
    lines = lines.filter(to_learn=False, withheld=False, off_record=False, fiction=False)
    relayed = person.messages.filter(
        text=OuterRef("text"), number__range=(OuterRef("number") - 200, OuterRef("number") - 1)
    )
    lines = lines.exclude(Exists(ChatRequest.objects.filter(message=OuterRef("pk")))).exclude(Exists(relayed))
    lines = lines.exclude(conversation__cast__kind=Companion.Kind.PSYCHOLOGIST)
    return lines.select_related("session", "conversation")
