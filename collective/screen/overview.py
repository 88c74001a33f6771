"""An organization's totals and its events per day, from roll-ups alone."""

from dataclasses import dataclass
from datetime import UTC, date, timedelta

from django.utils import timezone

from collective.models import DailyCount, OrganizationRollup
from collective.screen.people import listed

DAYS = 30


@dataclass(frozen=True)
class Overview:
    totals: OrganizationRollup
    failing: int
    # Every one of the last days (UTC), oldest first, with its count of each event that happened.
    days: dict[date, dict[str, int]]


def overview_of(organization_id: int) -> Overview:
    today = timezone.now().astimezone(UTC).date()
    days: dict[date, dict[str, int]] = {today - timedelta(days=back): {} for back in reversed(range(DAYS))}
    counts = DailyCount.objects.filter(organization_id=organization_id, day__range=(min(days), today), count__gt=0)
    for day, event, count in counts.values_list("day", "event", "count"):
        days[day][event] = count
    return Overview(
        totals=OrganizationRollup.objects.filter(pk=organization_id).first() or OrganizationRollup(),
        failing=listed(organization_id).exclude(failing="").count(),
        days=days,
    )
