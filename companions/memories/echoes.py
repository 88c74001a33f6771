"""Finds the lines that give a fact away."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from django.db.models import QuerySet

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


def lines_after(source: int, count: int) -> QuerySet[Message]:
    """The next few lines of that line's session."""
    line = Message.objects.filter(pk=source)
    following = Message.objects.filter(session=line.values("session")[:1], number__gt=line.values("number")[:1])
    return following.order_by("number")[:count]
