"""The History page: one search box, a calendar to browse by, conversations and topics."""

from datetime import date, datetime, time, timedelta
from typing import Any

from django.conf import settings
from django.db.models import OuterRef, Subquery, prefetch_related_objects
from django.db.models.functions import Left
from django.http import HttpResponse
from django.shortcuts import render
from django.utils import formats
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from companions.accounts.guards import PersonRequest, signed_in
from companions.accounts.models import Person
from companions.conversations import activity
from companions.conversations.models import Message
from companions.errors import Invalid
from companions.language.reranker import reranker_state
from companions.language.time_phrases import EARLIEST, LATEST, Window
from companions.paging import paginate
from memory_admin.actions.reading import search_log
from memory_admin.pages.history.lines import show_line
from memory_admin.pages.history.month_grid import grid_of
from memory_admin.pages.history.topics import TOPIC_ORDER
from memory_admin.pages.posting import refusal_status
from memory_admin.work.progress import own_progress

HITS, MOST_HITS = 25, 200
LINES, CONVERSATIONS, TOPICS_AT_THE_SIDE = 50, 20, 6
EXCERPT, OPENING = 1200, 200


@require_safe
@signed_in
def history(request: PersonRequest) -> HttpResponse:
    """Shows a search, else a day, else the conversations."""
    person, asked = request.user, request.GET
    query = asked.get("q", "").strip()
    if query:
        context = _search(request, query)
    elif asked.get("day"):
        context = _day(request, activity.read_day(asked["day"]))
    else:
        context = _conversations(request)
    month = activity.month_of(person, activity.read_month(asked["month"]) if asked.get("month") else context.get("day"))
    context |= {
        "query": query,
        "month": month,
        **grid_of(month),
        "topics": paginate(person.topics.all(), TOPIC_ORDER, cursor=None, limit=TOPICS_AT_THE_SIDE),
        "progress": own_progress(person),
    }
    status = refusal_status(request) if "problem" in context else 200
    return render(request, "pages/history/index.html", context, status=status)


def _search(request: PersonRequest, query: str) -> dict[str, Any]:
    deep, limit = bool(request.GET.get("deep")), MOST_HITS if request.GET.get("more") else HITS
    try:
        found = search_log(request.user, query, limit=limit, effort="deep" if deep else "fast")
    except Invalid as error:
        return {"problem": error.message}
    prefetch_related_objects([hit.message for hit in found.hits], "conversation__cast")
    window = found.window
    return {
        "found": found,
        "window": window and describe_window(window, request.user),
        "day": window.start.astimezone(request.user.zone).date() if window and window.start > EARLIEST else None,
        "lines": [
            show_line(hit.message, size=EXCERPT, words=found.words, hit=hit, window=window) for hit in found.hits
        ],
        "none_inside": not any(hit.in_window for hit in found.hits),
        "can_show_more": limit < MOST_HITS,
        "no_reranker": deep and reranker_state(settings.RERANKER) in ("unavailable", "off"),
    }


def describe_window(window: Window, person: Person) -> str:
    """In the person's zone. Whole days are named without a time, and an open end is left unsaid."""
    start, end = window.start.astimezone(person.zone), window.end.astimezone(person.zone)
    if window.start <= EARLIEST:
        return _("any time") if window.end >= LATEST else _("before %(end)s") % {"end": _moment(end)}
    if window.end >= LATEST:
        return _("from %(start)s on") % {"start": _moment(start)}
    if start.time() == end.time() == time.min:
        first, last = formats.date_format(start), formats.date_format(end - timedelta(days=1))
    elif start.date() == end.date():
        first, last = formats.date_format(start, "DATETIME_FORMAT"), formats.time_format(end)
    else:
        first, last = _moment(start), formats.date_format(end, "DATETIME_FORMAT")
    return first if first == last else _("%(start)s to %(end)s") % {"start": first, "end": last}


def _moment(local: datetime) -> str:
    return formats.date_format(local, "DATE_FORMAT" if local.time() == time.min else "DATETIME_FORMAT")


def _day(request: PersonRequest, day: date) -> dict[str, Any]:
    said = activity.lines_of_day(request.user, day).prefetch_related("conversation__cast")
    page = paginate(said, ["at", "number"], cursor=request.GET.get("cursor"), limit=LINES)
    return {"day": day, "page": page, "lines": [show_line(line, size=EXCERPT) for line in page.items]}


def _conversations(request: PersonRequest) -> dict[str, Any]:
    first_line = Message.objects.filter(conversation=OuterRef("pk")).order_by("at", "number")
    opening = Subquery(first_line.annotate(start=Left("text", OPENING)).values("start")[:1])
    threads = request.user.conversations.annotate(opening=opening).prefetch_related("cast")
    return {"page": paginate(threads, ["-last_at", "-id"], cursor=request.GET.get("cursor"), limit=CONVERSATIONS)}
