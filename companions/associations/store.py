"""What the rest of the product asks of the associations that come from the log."""

from collections.abc import Collection
from dataclasses import dataclass

from django.db.models import Exists, Min, OuterRef

from companions.accounts.models import Person
from companions.associations import journal, live, recording
from companions.associations.hearing import terms_of
from companions.associations.models import Event, Progress, Snapshot
from companions.associations.priming import prime_line
from companions.batches import Among
from companions.conversations.models import Companion

TURN_BUDGET = 10_000


@dataclass(frozen=True, slots=True)
class Primed:
    """`term`, a word of the line, brought `word` to mind. Both are whole words."""

    term: str
    word: str
    confidence: float
    inferred: bool


def catch_up(person: Person) -> bool:
    """A worker's step: one bounded batch, written only if nothing was deleted meanwhile. True if it did anything."""
    return recording.step(person)


def prime(
    person: Person, companion: Companion, text: str, *, limit: int, without: Collection[str] = ()
) -> list[Primed]:
    """What a line brings to this companion's mind, for a caller who has found that it may be told.

    No query, unless the person's row shows a change.
    """
    if not (terms := terms_of(text)):
        return []
    with live.reading(person, companion.pk, budget=TURN_BUDGET) as graph:
        network = graph.network
        said = {network.canonical(stem): word for stem, word in terms}
        return [
            Primed(said[item.cue], network.word(item.stem), item.confidence, item.inferred)
            for item in prime_line(network, said, limit=limit, without=without)
        ]


def forget_lines(person: Person, *, heard_by: Collection[int]) -> None:
    """Drops all that these companions had from lines that are deleted, or no longer learnable.

    Under the person's lock, with a new epoch, which is what drops the cached graphs.
    """
    still_there = journal.learnable(person).filter(number=OuterRef("number"))
    orphans = Event.objects.filter(~Exists(still_there), person=person, companion_id__in=heard_by)
    if earliest := list(orphans.values_list("companion_id").annotate(Min("number"))):
        for companion_id, number in earliest:
            Snapshot.objects.filter(person=person, companion_id=companion_id, number__gte=number).delete()
        orphans.delete()
        Progress.objects.filter(person=person).update(unchecked=recording.CHECK_EVERY)


def relearn_lines(person: Person, line_ids: Collection[int]) -> None:
    """Has the log recorded again from the first of these lines that is learnable, as it may not have been before.

    Under the person's lock, with a new epoch.
    """
    first = journal.learnable(person).filter(Among("pk", line_ids)).aggregate(first=Min("number"))["first"]
    if first is not None:
        for model in (Snapshot, Event):
            model.objects.filter(person=person, number__gte=first).delete()
        Progress.objects.filter(person=person, number__gte=first).update(number=first - 1)


def start_over(person: Person) -> None:
    """Drops all that comes from the log, for `catch_up` to rebuild. Under the person's lock, with a new epoch."""
    for model in (Snapshot, Event, Progress):
        model.objects.filter(person=person).delete()
