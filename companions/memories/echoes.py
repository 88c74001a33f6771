"""Finds the lines that give a fact away."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from uuid import UUID

from django.db.models import QuerySet

from companions.conversations.earlier import INTERLEAVED
from companions.conversations.models import Message
from companions.language.terms import stems

Telltales = Collection[frozenset[str]]


def lines_holding(lines: QuerySet[Message], telltales: Telltales) -> Iterator[int]:
    """Those that hold all the stems of any one set."""
    by_stem = defaultdict(list)
    for together in filter(None, telltales):
        by_stem[min(together)].append(together)
    for pk, text in lines.values_list("pk", "text").iterator(chunk_size=500) if by_stem else ():
        words = set(stems(text))
        if any(together <= words for stem in words & by_stem.keys() for together in by_stem[stem]):
            yield pk


def lines_after(person_id: int, session: UUID, number: int) -> QuerySet[Message]:
    """What followed a line in its session, in order. The line itself may be deleted."""
    soon = Message.objects.filter(person=person_id, number__gt=number, number__lte=number + INTERLEAVED)
    return soon.filter(session__uid=session).order_by("number")
