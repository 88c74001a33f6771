"""Plans, stays and events as they stand at a given time: how they are told, and which are worth asking about."""

from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo

from companions.accounts.models import Category
from companions.language.facts.endings import is_ending
from companions.language.facts.occasions import Phase
from companions.memories.notebook import Entry
from memory_admin.context.audience import Audience

SOON = timedelta(days=7)
_ORDER = ("just past", "under way", "coming")


@dataclass(frozen=True)
class FollowUp:
    memory: Entry
    phase: Phase
    since: datetime
    """When it became worth asking about in this phase."""


def may_be_raised(entry: Entry) -> bool:
    """Whether a companion may bring it up unasked. Never a loss, nor anything sensitive or private."""
    return not (entry.private or entry.fact.category == Category.SENSITIVE or is_ending(entry.fact))


def _has_happened(entry: Entry) -> bool:
    """An ending or a milestone has a date, but is no plan, even on the day itself."""
    claim = entry.fact.frame.main
    return claim.time == "ended" or (claim.attribute, claim.time) == ("event", "now")


def is_timely(entry: Entry, now: datetime) -> bool:
    return entry.dates.starts_at is not None and bool(entry.dates.phase(now)) and entry.dates.starts_at <= now + SOON


def follow_ups(audience: Audience) -> list[FollowUp]:
    """What has just happened first, then what is under way, then what comes within a week; each nearest first."""
    now, found = audience.now, []
    for entry in audience.memories:
        start, end = entry.dates.starts_at, entry.dates.ends_at
        # What they told of afterwards needs no asking after.
        if not (start and end) or entry.said_at >= end or _has_happened(entry):
            continue
        if is_timely(entry, now) and may_be_raised(entry):
            phase = entry.dates.phase(now)
            found.append(FollowUp(entry, phase, {"just past": end, "under way": start}.get(phase, start - SOON)))
    found.sort(key=lambda one: one.since - now if one.phase == "coming" else now - one.since)
    return sorted(found, key=lambda one: _ORDER.index(one.phase))


def told_dates(entry: Entry, now: datetime, zone: tzinfo) -> str:
    """What follows the day on which a memory was said, since its own "next Tuesday" was counted from then."""
    dates = entry.dates
    if not (dates.starts_at and dates.ends_at):
        return f"; until {dates.expires_at.astimezone(zone):%Y-%m-%d}" if dates.expires_at else ""
    start, last = dates.starts_at.astimezone(zone), (dates.ends_at - timedelta(seconds=1)).astimezone(zone)
    when = f"{start:%a %Y-%m-%d}"
    if last.date() != start.date():
        when += f" to {last:%a %Y-%m-%d}"
    elif dates.ends_at - dates.starts_at <= timedelta(hours=1):
        when += f" {start:%H:%M}"
    phase = "" if _has_happened(entry) else dates.phase(now)
    return f"; {phase or 'happened'}: {when}"
