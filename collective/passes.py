"""A pass applies the consensus rule to one person's memories, and writes the trace in the same transaction."""

import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from django.conf import settings
from django.db.models import Exists, OuterRef, QuerySet, Subquery
from django.utils import timezone

from collective import rollups
from collective.consensus import Evidence, Ruling, Witness, confidence, rule
from collective.models import Fact, PersonRollup, TraceEntry
from collective.profiles import regenerate_profile
from companions.accounts import webhooks
from companions.accounts.locking import locked, raise_counter
from companions.accounts.models import Organization, Person
from companions.lookups import Prepared
from companions.memories.models import Memory, Observation

Event = TraceEntry.Event
Happened = tuple[str, Fact | None, dict[str, Any]]
ANNOUNCED: dict[str, str] = {
    Event.PROMOTED: webhooks.Event.FACT_PROMOTED,
    Event.INVALIDATED: webhooks.Event.FACT_INVALIDATED,
    Event.PROFILE_REGENERATED: webhooks.Event.PROFILE_CREATED,
}


def run_pass(person: Person, *, deep: bool = False) -> bool:
    """An incremental pass looks at the memories that changed, a deep one at all. True if it left a trace."""
    if not settings.COLLECTIVE_MEMORY_ENABLED or not (deep or _first_changed(person.pk)):
        return False
    changed, started = person.memories.filter(to_review=True), time.perf_counter()
    with locked(person):
        memories = person.memories.filter(note="") if deep else changed
        evidence, agents = _gather(person, memories)
        active = person.facts.filter(status=Fact.Status.ACTIVE)
        happened = _review(person, evidence, active if deep else active.filter(memory__in=memories))
        if any(event in (Event.PROMOTED, Event.INVALIDATED) for event, _, _ in happened):
            happened.append((Event.PROFILE_REGENERATED, None, {"version": regenerate_profile(person).version}))
            raise_counter(person, "memory_revision")
        # What was told in confidence leaves no sign that anything was said.
        last_heard = Observation.objects.filter(memory=OuterRef("pk")).order_by("-pk").values("companion__confidential")
        in_confidence = changed.alias(confided=Subquery(last_heard[:1])).filter(confided=True)
        in_confidence.update(to_review=False)
        news = changed.update(to_review=False)
        if not (happened or news or (deep and PersonRollup.objects.filter(person=person, deep_due=True).exists())):
            return False
        summary = {
            "kind": "deep" if deep else "incremental",
            "counts": {"checked": len(evidence), **Counter(str(event) for event, fact, _ in happened if fact)},
            "duration_ms": round(1000 * (time.perf_counter() - started), 1),
        }
        entries = _write_trace(person, [*happened, (Event.PASS_COMPLETED, None, summary)])
        rollups.record_pass(person, entries, agents=agents, deep=deep)
        _announce(person, happened)
    return True


def review_if_promoted(person: Person, memory_ids: Collection[int]) -> None:
    """For memories that their one witness has heard again. A fact stays when its other witnesses are deleted."""
    if memory_ids:
        promoted = person.facts.filter(status=Fact.Status.ACTIVE, memory__in=memory_ids)
        person.memories.filter(pk__in=promoted.values("memory")).update(to_review=True)


@Prepared
def _first_changed(person: int) -> QuerySet[Any, Any]:
    return Memory.objects.filter(person=person, to_review=True).values_list("pk")[:1]


def _announce(person: Person, happened: list[Happened]) -> None:
    """Without the reason of an invalidation, which could tell that a memory was made private."""
    news = [
        (ANNOUNCED[event], {"fact": fact.pk} if fact else {"version": details["version"]})
        for event, fact, details in happened
        if event in ANNOUNCED
    ]
    webhooks.announce(person, news)


def _gather(person: Person, memories: QuerySet[Memory]) -> tuple[dict[int, tuple[str, Evidence]], set[int]]:
    """Each memory's category and evidence, and all the companions that heard any of them."""
    promotable = Organization.objects.get(pk=person.organization_id).promotable_categories
    witnesses, superseded, agents = defaultdict(list), defaultdict(set), set()
    heard = Observation.objects.filter(memory__in=memories, companion__confidential=False)
    columns = ("memory_id", "superseded", "pk", "companion_id", "session", "cast_key", "message_number", "said_at")
    for memory, outdated, pk, companion, session, cast, number, at in heard.values_list(*columns):
        agents.add(companion)
        if outdated:
            superseded[memory].add(pk)
        elif session and number is not None:
            witnesses[memory].append(Witness(pk, companion, str(session), cast, number, at))
    visible = memories.filter(rollups.NOT_IN_CONFIDENCE | Exists(Fact.objects.filter(memory=OuterRef("pk"))))
    rows = visible.order_by("pk").values_list("pk", "category", "status", "private", "expires_at")
    return {
        pk: (
            category,
            Evidence(
                witnesses=tuple(witnesses[pk]),
                superseded=frozenset(superseded[pk]),
                current=status == Memory.Status.CURRENT,
                # What expires is never promoted, so nothing has to watch the clock.
                promotable=category in promotable and not private and expires_at is None,
            ),
        )
        for pk, category, status, private, expires_at in rows
    }, agents


def _review(person: Person, evidence: dict[int, tuple[str, Evidence]], active: Iterable[Fact]) -> list[Happened]:
    happened: list[Happened] = []
    by_memory = {}
    for standing in active:
        if standing.memory_id is None:
            happened += _invalidate(standing, rule(Evidence(erased=True), _counted(standing)))
        else:
            by_memory[standing.memory_id] = standing
    for memory_id, (category, known) in evidence.items():
        fact = by_memory.get(memory_id)
        ruling = rule(known, _counted(fact) if fact else ())
        if fact and ruling.invalidated:
            happened += _invalidate(fact, ruling)
        if ruling.promoted:
            fact = Fact(person=person, memory_id=memory_id, category=category)
        if fact and ruling.counted:
            _confirm(fact, category, ruling, known)
            events = [Event.PROMOTED] if ruling.promoted else [Event.REINFORCED] * ruling.reinforcements
            happened += [(event, fact, {"confidence": fact.confidence, "sessions": fact.sessions}) for event in events]
    return happened


def _counted(fact: Fact) -> list[Witness]:
    return [Witness.from_json(witness) for witness in fact.evidence]


def _invalidate(fact: Fact, ruling: Ruling) -> list[Happened]:
    fact.status, fact.reason, fact.invalidated_at = Fact.Status.INVALIDATED, ruling.invalidated, timezone.now()
    fact.save(update_fields=["status", "reason", "invalidated_at"])
    discrepancy: list[Happened] = [(Event.DISCREPANCY, fact, {})] if fact.reason == Fact.Reason.CONTRADICTED else []
    return [*discrepancy, (Event.INVALIDATED, fact, {"reason": fact.reason})]


def _confirm(fact: Fact, category: str, ruling: Ruling, evidence: Evidence) -> None:
    counted = [witness.to_json() for witness in ruling.counted]
    last = max(witness.at for witness in evidence.witnesses)
    if fact.pk and (fact.category, fact.evidence, fact.last_confirmed) == (category, counted, last):
        return
    fact.category = category
    fact.evidence, fact.first_confirmed, fact.last_confirmed = counted, ruling.counted[0].at, last
    fact.sessions = len({witness.session for witness in ruling.counted})
    companions = len({witness.companion for witness in ruling.counted})
    fact.confidence = round(confidence(companions=companions, sessions=fact.sessions), 6)
    fact.save()


def _write_trace(person: Person, happened: list[Happened]) -> list[TraceEntry]:
    now = timezone.now()
    return TraceEntry.objects.bulk_create(
        TraceEntry(
            organization_id=person.organization_id, person=person, event=event, fact=fact, details=details, at=now
        )
        for event, fact, details in happened
    )
