"""Restores collective facts, profiles and the trace into an account that has no history of its own.

The deep pass that follows checks the facts against the restored evidence, like any others.
"""

from collections.abc import Sequence
from datetime import UTC
from itertools import groupby
from typing import Any

from collective import rollups
from collective.consensus import Witness
from collective.models import Fact, TraceEntry
from companions.accounts.locking import raise_counter
from companions.accounts.models import Category
from companions.memories.models import Memory
from memory_admin.transfer.restoring import rows
from memory_admin.transfer.restoring.account import Account

_WITHOUT_FACT = (TraceEntry.Event.PROFILE_REGENERATED, TraceEntry.Event.PASS_COMPLETED)


def _has_room(account: Account, rows_waiting: int) -> bool:
    """Two histories cannot be spliced: their profile versions would clash."""
    if "history" not in account.carried:
        blank = not account.carried["last_memory"] and not account.person.facts.exists()
        account.carried["history"] = blank and account.first_time
    if not account.carried["history"]:
        account.job.skip("history", rows_waiting)
    return account.carried["history"]


def restore_facts(account: Account, facts: Sequence[rows.Fact]) -> None:
    if not _has_room(account, len(facts)):
        return
    person = account.person
    memories = {one.uid: one for one in person.memories.filter(note="", uid__in=[row.memory for row in facts])}
    for row in facts:
        memory, active = memories.get(row.memory) if row.memory else None, row.status == Fact.Status.ACTIVE
        fallen = [bool(row.reason), bool(row.invalidated_at), not active]
        if row.category == Category.SENSITIVE or any(fallen) != all(fallen) or (active and not row.evidence):
            account.job.skip("malformed")
        elif row.memory and not memory:
            account.job.skip("no_companion")
        elif str(row.id) not in account.carried["facts"]:
            standing = memory.facts.filter(status=row.status).first() if memory and active else None
            fact = standing or person.facts.create(
                memory=memory,
                evidence=_evidence(account, row, memory),
                **row.model_dump(exclude={"id", "memory", "evidence"}),
            )
            account.carried["facts"][str(row.id)] = fact.pk
    raise_counter(person, "memory_revision")


def _evidence(account: Account, row: rows.Fact, memory: Memory | None) -> list[dict[str, Any]]:
    heard = {(one.companion_id, one.said_at): one for one in memory.observations.all()} if memory else {}
    evidence = []
    for counted in row.evidence:
        companion = account.known_companion(counted.companion)
        # Evidence that was lost keeps its place in the history, under ids that match nothing.
        witness = Witness(0, companion.pk if companion else 0, str(counted.session), "", 0, counted.at)
        if one := heard.get((witness.companion, counted.at)):
            session = str(one.session or counted.session)
            witness = Witness(one.pk, witness.companion, session, one.cast_key, one.message_number or 0, counted.at)
        evidence.append(witness.to_json())
    return evidence


def restore_profiles(account: Account, profiles: Sequence[rows.Profile]) -> None:
    if not _has_room(account, len(profiles)):
        return
    person, ids = account.person, account.carried["facts"]
    with_words = set(person.facts.exclude(memory=None).values_list("pk", flat=True))
    for row in profiles:
        fact_ids = [ids[str(one)] for one in row.facts if str(one) in ids]
        # Admins read the prose, so it is taken from the organization only, and only while all its facts are here.
        whole = account.job.trusted and len(fact_ids) == len(row.facts) and with_words.issuperset(fact_ids)
        person.profiles.get_or_create(
            version=row.version,
            defaults={"fact_ids": fact_ids, "prose": row.prose if whole else "", "created_at": row.created_at},
        )
    raise_counter(person, "memory_revision")


def restore_trace(account: Account, trace: Sequence[rows.TraceEntry]) -> None:
    if not _has_room(account, len(trace)):
        return
    person, job = account.person, account.job
    if not job.trusted:
        job.skip("trace", len(trace))
        return
    here = set(person.trace.filter(at__in={row.at for row in trace}).values_list("at", "event", "fact"))
    entries = []
    for row in trace:
        fact_id = None if row.event in _WITHOUT_FACT else account.carried["facts"].get(str(row.fact))
        if fact_id is None and row.event not in _WITHOUT_FACT:
            job.skip("malformed")
        elif (row.at, row.event, fact_id) not in here:
            details = row.details.model_dump(mode="json", exclude_none=True)
            entries.append(
                TraceEntry(
                    organization_id=person.organization_id,
                    person=person,
                    event=row.event,
                    fact_id=fact_id,
                    details=details,
                    at=row.at,
                )
            )
    TraceEntry.objects.bulk_create(entries)
    for _, of_one_day in groupby(entries, key=lambda entry: entry.at.astimezone(UTC).date()):
        rollups.record_pass(person, list(of_one_day), agents=(), deep=False)
