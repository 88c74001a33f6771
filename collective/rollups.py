"""Counts kept by the passes, so that the admins' screen never scans."""

from collections import Counter
from collections.abc import Collection, Sequence
from datetime import UTC, date, datetime

from django.db.models import Count, Exists, F, OuterRef
from django.db.models.functions import TruncDate

from collective.models import DailyCount, Fact, OrganizationRollup, PersonRollup, TraceEntry
from collective.profiles import latest_profile
from collective.search_keys import keys_for
from companions.accounts.models import Person
from companions.language.characters import fold
from companions.memories.models import Observation

NOT_IN_CONFIDENCE = Exists(Observation.objects.filter(memory=OuterRef("pk")).exclude(companion__confidential=True))
"""Of a memory: not only confidential companions have heard it."""


def record_pass(person: Person, entries: Sequence[TraceEntry], *, agents: Collection[int], deep: bool) -> None:
    """Under the person's lock. `agents` heard the memories that the pass looked at, which in a deep pass is all."""
    row = _row(person)
    before = _totals(row)
    row.agent_ids = sorted({*agents, *([] if deep else row.agent_ids)})
    row.has_memory = _has_memory(person)
    row.facts = person.facts.filter(status=Fact.Status.ACTIVE).count()
    profile = latest_profile(person)
    row.profile_version = profile.version if profile and profile.fact_ids else 0
    row.last_pass_at, row.failing, row.deep_due = entries[-1].at, "", not deep
    # Last, since every pass of the organization waits for these rows until this one commits.
    _save(row, before, last_pass_at=row.last_pass_at)
    for event, count in sorted(Counter(entry.event for entry in entries).items()):
        _count(person.organization_id, row.last_pass_at.astimezone(UTC).date(), event, count)


def mark_failing(person: Person, error: str) -> None:
    """Under the person's lock. An empty `error` clears it."""
    if error and _has_memory(person):
        row = _row(person)
        before = _totals(row)
        # Their very first pass may be the one that fails, and they must still be in the list.
        row.failing, row.has_memory = error, True
        _save(row, before)
    else:
        PersonRollup.objects.filter(person=person).update(failing=error)


def mark_deep_due(person: Person) -> None:
    PersonRollup.objects.filter(person=person).update(deep_due=True)


def remove_person(person: Person) -> None:
    """Takes them out of the organization's counts, before their rows are deleted."""
    changes = {name: F(name) - count for name, count in _totals(_row(person)).items()}
    OrganizationRollup.objects.filter(pk=person.organization_id).update(**changes)
    days = person.trace.values_list(TruncDate("at", tzinfo=UTC), "event").annotate(count=Count("pk"))
    for day, event, count in sorted(days):
        _count(person.organization_id, day, event, -count)


def _has_memory(person: Person) -> bool:
    return person.memories.filter(NOT_IN_CONFIDENCE, note="").exists()


def _row(person: Person) -> PersonRollup:
    return PersonRollup.objects.filter(person=person).first() or PersonRollup(
        person=person, organization_id=person.organization_id, user_id=person.user_id
    )


def _save(row: PersonRollup, before: dict[str, int], **also: datetime) -> None:
    row.folded_id, row.keys = fold(row.user_id), keys_for(row.user_id, row.agent_ids)
    row.save()
    totals, _ = OrganizationRollup.objects.get_or_create(organization_id=row.organization_id)
    changes = {name: F(name) + now - before[name] for name, now in _totals(row).items()}
    OrganizationRollup.objects.filter(pk=totals.pk).update(**changes, **also)


def _totals(row: PersonRollup) -> dict[str, int]:
    return {"people": int(row.has_memory), "facts": row.facts, "profiles": int(row.profile_version > 0)}


def _count(organization_id: int, day: date, event: str, count: int) -> None:
    """The organization's roll-up row is locked by now, so nobody else can insert the same day."""
    key = {"organization_id": organization_id, "day": day, "event": event}
    if not DailyCount.objects.filter(**key).update(count=F("count") + count) and count > 0:
        DailyCount.objects.create(**key, count=count)
