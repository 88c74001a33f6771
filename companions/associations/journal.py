"""Reading the log, the events and the snapshots, always within a budget of work."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from django.db.models import QuerySet

from companions.accounts.models import Person
from companions.associations import snapshots
from companions.associations.graph import Graph, Heard
from companions.associations.hearing import heard_in
from companions.associations.models import Event, Snapshot
from companions.conversations.models import Companion, Message

PAGE = 256
# A budget counts terms. A row, and a long text's search for secrets, cost about this much.
ROW_COST = 4
CHARACTERS_PER_TERM = 40


@dataclass
class Budget:
    left: int

    @property
    def spent(self) -> bool:
        return self.left <= 0


class Line(NamedTuple):
    number: int
    companion_id: int
    terms: Heard


@dataclass
class Replay:
    """A graph that has heard every line up to `number`."""

    graph: Graph = field(default_factory=Graph)
    number: int = 0

    def hear(self, lines: Iterable[Line]) -> None:
        for line in lines:
            if line.terms:
                self.graph.hear(line.terms)
            self.number = line.number


def learnable(person: Person) -> QuerySet[Message]:
    """The person's own words on the record and in earnest, to one companion who is not a psychologist."""
    return Message.objects.filter(
        person=person,
        role=Message.Role.USER,
        kind=Message.Kind.UTTERANCE,
        off_record=False,
        withheld=False,
        fiction=False,
        conversation__cast__kind__in=[Companion.Kind.COMPANION, Companion.Kind.AGENT],
    ).exclude(conversation__cast_key__contains=",")


def logged(
    person: Person, budget: Budget, *, after: int, through: int, companion_id: int | None = None
) -> Iterator[Line]:
    """Learnable lines in order. Those with nothing to learn have no terms, and still move a watermark."""

    def read(number: int, cast_key: str, text: str) -> Line:
        budget.left -= len(text) // CHARACTERS_PER_TERM
        return Line(number, int(cast_key), heard_in(text))

    lines = learnable(person).filter(number__lte=through)
    if companion_id is not None:
        lines = lines.filter(conversation__cast_key=str(companion_id))
    return _paged(lines.values_list("number", "conversation__cast_key", "text"), read, after, budget)


def recorded(person: Person, companion_id: int, budget: Budget, *, after: int) -> Iterator[Line]:
    events = Event.objects.filter(person=person, companion_id=companion_id)
    return _paged(events.values_list("number", "companion_id", "terms"), Line, after, budget)


def latest_snapshot(person: Person, companion_id: int, *, after: int = 0) -> Replay | None:
    taken = Snapshot.objects.filter(person=person, companion_id=companion_id, number__gt=after)
    row = taken.order_by("-number").values_list("state", "number").first()
    return Replay(snapshots.decode(bytes(row[0])), row[1]) if row else None


def _paged(rows: QuerySet[Any, Any], read: Callable[..., Line], after: int, budget: Budget) -> Iterator[Line]:
    """Ends early only if the budget is spent."""
    while not budget.spent:
        page = list(rows.filter(number__gt=after).order_by("number")[:PAGE])
        for row in page:
            line = read(*row)
            budget.left -= ROW_COST + len(line.terms)
            after = line.number
            yield line
            if budget.spent:
                return
        if len(page) < PAGE:
            return
