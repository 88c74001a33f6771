"""The worker's side: lines become events, and events are consolidated into snapshots."""

from django.db.models import Max

from companions.accounts.locking import unchanged
from companions.accounts.models import Person
from companions.associations import journal, live, snapshots
from companions.associations.journal import Budget, Replay
from companions.associations.models import Event, Progress, Snapshot
from companions.lookups import first_row, update

BATCH = 30_000
SNAPSHOT_EVERY = 192
CHECK_EVERY = 64
# The older one spares a rebuild from the start when a recent line is deleted.
SNAPSHOTS_KEPT = 2
_PROGRESS = (
    f"SELECT last_number, number, unchecked FROM {Person._meta.db_table} AS person "
    f"LEFT JOIN {Progress._meta.db_table} ON person_id = person.id WHERE person.id = %s"
)


def step(person: Person) -> bool:
    """One bounded batch. False if there was nothing to do, which takes one query to find."""
    last, number, unchecked = (value or 0 for value in first_row(_PROGRESS, person.pk) or (0, 0, 0))
    if unchecked >= CHECK_EVERY:
        _consolidate(person, number)
    elif number < last:
        _record(person, after=number, through=last)
    else:
        return False
    return True


def _record(person: Person, *, after: int, through: int) -> None:
    budget = Budget(BATCH)
    lines = list(journal.logged(person, budget, after=after, through=through))
    reached = lines[-1].number if budget.spent else through
    events = [
        Event(person=person, companion_id=line.companion_id, number=line.number, terms=line.terms)
        for line in lines
        if line.terms
    ]
    with unchanged(person):
        if not after:
            Progress.objects.get_or_create(person=person)
        # If the watermark has moved, another worker recorded these lines meanwhile.
        advance = "number = %s, unchecked = unchecked + %s WHERE person_id = %s AND number = %s"
        if update(Progress, advance, reached, len(events), person.pk, after):
            Event.objects.bulk_create(events, batch_size=500)
    live.update_cached(person, lines, after=after, through=reached)


def _consolidate(person: Person, recorded_through: int) -> None:
    companion_id = _due_for_snapshot(person)
    if companion_id is None:
        with unchanged(person):
            Progress.objects.filter(person=person, number=recorded_through).update(unchecked=0)
        return
    replay = journal.latest_snapshot(person, companion_id) or Replay()
    replay.hear(journal.recorded(person, companion_id, Budget(BATCH), after=replay.number))
    state = snapshots.encode(replay.graph)
    with unchanged(person):
        taken = Snapshot.objects.filter(person=person, companion_id=companion_id)
        if not taken.filter(number__gte=replay.number).exists():
            Snapshot.objects.create(person=person, companion_id=companion_id, number=replay.number, state=state)
            taken.filter(pk__in=list(taken.order_by("-number").values_list("pk", flat=True)[SNAPSHOTS_KEPT:])).delete()


def _due_for_snapshot(person: Person) -> int | None:
    events = Event.objects.filter(person=person)
    latest = dict(Snapshot.objects.filter(person=person).values_list("companion_id").annotate(Max("number")))
    for companion_id in events.order_by("companion_id").values_list("companion_id", flat=True).distinct():
        since = events.filter(companion_id=companion_id, number__gt=latest.get(companion_id, 0))
        if since[:SNAPSHOT_EVERY].count() == SNAPSHOT_EVERY:
            return companion_id
    return None
