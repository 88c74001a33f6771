"""The trace: its filters, its legend, and its CSV."""

import csv
import io
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from collective.models import TraceEntry
from companions.paging import Page, paginate

Event = TraceEntry.Event
LATEST_FIRST = ["-at", "-id"]
CSV_BATCH = 1000

MEANINGS = {
    Event.PROMOTED: _("Two agents heard the same fact in two sessions, so it became a collective fact."),
    Event.REINFORCED: _("The fact was heard again, by another agent or in another session."),
    Event.INVALIDATED: _("The fact no longer holds. It stays in the history, with the reason."),
    Event.DISCREPANCY: _("Something said later contradicts the fact. That stays private until agents agree on it."),
    Event.PROFILE_REGENERATED: _("The active facts changed, so the profile got a new version."),
    Event.PASS_COMPLETED: _("An incremental pass checked what was new, or a deep pass checked the whole person."),
}
DETAIL_COLUMNS = ["confidence", "sessions", "reason", "version", "kind", "duration_ms"]
COUNT_COLUMNS = ["checked", "promoted", "reinforced", "invalidated", "discrepancy"]


def narrowed(
    entries: QuerySet[TraceEntry], *, event: str, since: date | None, until: date | None
) -> QuerySet[TraceEntry]:
    """Days are the reader's own, and both ends are included."""
    zone = timezone.get_current_timezone()
    if event:
        entries = entries.filter(event=event)
    if since:
        entries = entries.filter(at__gte=datetime.combine(since, time.min, zone))
    if until:
        entries = entries.filter(at__lt=datetime.combine(until + timedelta(days=1), time.min, zone))
    return entries


def trace_page(entries: QuerySet[TraceEntry], *, cursor: str, limit: int) -> Page[TraceEntry]:
    shown = ["event", "at", "details", "person__user_id", "fact__memory__text"]
    rows = entries.select_related("person", "fact__memory").only(*shown)
    return paginate(rows, LATEST_FIRST, cursor=cursor, limit=limit)


def csv_chunks(entries: QuerySet[TraceEntry]) -> Iterator[str]:
    """Facts are given by id: a downloaded file is beyond the reach of erasure."""
    yield _csv([["id", "at", "event", "user", "fact", *DETAIL_COLUMNS, *COUNT_COLUMNS]])
    rows = entries.select_related("person").only("event", "at", "details", "fact_id", "person__user_id")
    cursor = None
    while True:
        page = paginate(rows, LATEST_FIRST, cursor=cursor, limit=CSV_BATCH)
        yield _csv([_cells(entry) for entry in page.items])
        if not (cursor := page.next):
            return


def _cells(entry: TraceEntry) -> list[object]:
    return [
        *(entry.pk, entry.at.astimezone(UTC).isoformat(), entry.event, inert(entry.person.user_id), entry.fact_id),
        *(entry.details.get(name) for name in DETAIL_COLUMNS),
        *(entry.details["counts"].get(name, 0) if "counts" in entry.details else None for name in COUNT_COLUMNS),
    ]


def inert(text: str) -> str:
    """An apostrophe goes wherever a spreadsheet could see a formula start, even one that splits on ; or tabs."""
    written, at_start = [], True
    for character in text:
        if at_start and character in "=+-@＝＋－＠":
            written.append("'")
        written.append(character)
        at_start = character in ",;\t\r\n" or (at_start and (character.isspace() or character == '"'))
    return "".join(written)


def _csv(rows: list[list[object]]) -> str:
    out = io.StringIO()
    csv.writer(out).writerows(rows)
    return out.getvalue()
