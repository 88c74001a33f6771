"""Reading the access log: an organization's, the part that is about one person, and as CSV."""

import csv
import io
import json
from collections.abc import Iterator
from datetime import UTC, datetime

from django.db.models import Q, QuerySet
from django.http import StreamingHttpResponse

from collective.screen.trace import inert
from companions.accounts.models import AccessEntry, Person
from companions.accounts.validation import check_time
from companions.paging import Page, paginate

CSV_BATCH = 1000
COLUMNS = ["id", "at", "action", "actor_kind", "actor", "actor_name", "actor_key", "user", "key", "details"]


def entries_of(
    organization_id: int,
    *,
    action: str | None = None,
    people: QuerySet[Person] | None = None,
    since: datetime | None = None,
    before: datetime | None = None,
) -> QuerySet[AccessEntry]:
    """`people` keeps what they did, and what was about them."""
    entries = AccessEntry.objects.filter(organization_id=organization_id)
    if action:
        entries = entries.filter(action=action)
    if people is not None:
        entries = entries.filter(Q(person__in=people) | Q(actor__in=people))
    if since:
        entries = entries.filter(at__gte=check_time("since", since))
    if before:
        entries = entries.filter(at__lt=check_time("before", before))
    return entries


def entries_about(person: Person) -> QuerySet[AccessEntry]:
    """What others did."""
    return person.access_log.exclude(actor=person)


def latest_first(entries: QuerySet[AccessEntry], *, cursor: str | None, limit: int) -> Page[AccessEntry]:
    rows = entries.select_related("actor", "actor_key", "person", "key")
    return paginate(rows, ["-at", "-id"], cursor=cursor, limit=limit)


def as_row(entry: AccessEntry) -> dict[str, object]:
    """A personal key is left out: only its person knows what it is for."""
    return {
        "id": entry.pk,
        "at": entry.at.astimezone(UTC).isoformat(),
        "action": entry.action,
        "actor_kind": entry.actor_kind,
        "actor": entry.actor and entry.actor.user_id,
        "actor_name": entry.actor and entry.actor.shown_name,
        "actor_key": entry.actor_key and entry.actor_key.prefix,
        "user": entry.person and entry.person.user_id,
        "key": entry.key.prefix if entry.key and not entry.key.person_id else None,
        "details": entry.details,
    }


def csv_response(entries: QuerySet[AccessEntry]) -> StreamingHttpResponse:
    headers = {"Content-Disposition": 'attachment; filename="access-log.csv"'}
    return StreamingHttpResponse(_csv_chunks(entries), content_type="text/csv; charset=utf-8", headers=headers)


def _csv_chunks(entries: QuerySet[AccessEntry]) -> Iterator[str]:
    # Without the mark, Excel garbles the accents in names.
    yield "\ufeff" + ",".join(COLUMNS) + "\r\n"
    cursor = None
    while True:
        page, out = latest_first(entries, cursor=cursor, limit=CSV_BATCH), io.StringIO()
        csv.writer(out).writerows([_cell(row[name]) for name in COLUMNS] for row in map(as_row, page.items))
        yield out.getvalue()
        if not (cursor := page.next):
            return


def _cell(value: object) -> str:
    if not value:
        return ""
    return inert(json.dumps(value, ensure_ascii=False) if isinstance(value, dict) else str(value))
