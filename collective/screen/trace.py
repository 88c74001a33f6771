"""The trace: its filters, its rows, its legend, and its CSV."""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from collective.models import TraceEntry
from companions.paging import paginate

Event = TraceEntry.Event
LATEST_FIRST = ["-at", "-id"]
CSV_BATCH = 1000
MOST_ENTRIES_A_PAGE = 200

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


@dataclass(frozen=True)
class Run:
    """A row of the trace: one entry, or passes in a row that changed nothing. Latest first."""

    entries: list[TraceEntry]

    @property
    def people(self) -> int:
        return len({entry.person_id for entry in self.entries})


@dataclass(frozen=True)
class Trace:
    items: list[TraceEntry]
    runs: list[Run]
    next: str | None

    @property
    def newest(self) -> int:
        return max((entry.pk for entry in self.items), default=0)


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


def trace_page(entries: QuerySet[TraceEntry], *, cursor: str, rows: int, fold: bool) -> Trace:
    limit = rows
    if fold:
        # A look ahead without the joins tells how many entries fill that many rows.
        ahead = paginate(entries.only("event", "at", "details"), LATEST_FIRST, cursor=cursor, limit=MOST_ENTRIES_A_PAGE)
        limit = max(rows, sum(len(run.entries) for run in _folded(ahead.items)[:rows]))
    shown = ["event", "at", "details", "person__user_id", "fact__memory__text"]
    joined = entries.select_related("person", "fact__memory").only(*shown)
    page = paginate(joined, LATEST_FIRST, cursor=cursor, limit=limit)
    return Trace(page.items, _folded(page.items) if fold else [Run([entry]) for entry in page.items], page.next)


def _folded(entries: list[TraceEntry]) -> list[Run]:
    runs: list[Run] = []
    for entry in entries:
        if runs and _changed_nothing(entry) and _changed_nothing(runs[-1].entries[0]):
            runs[-1].entries.append(entry)
        else:
            runs.append(Run([entry]))
    return runs


def _changed_nothing(entry: TraceEntry) -> bool:
    return entry.event == Event.PASS_COMPLETED and entry.details["counts"].keys() <= {"checked"}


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
