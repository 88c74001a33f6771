"""The collective screen. It changes nothing, and tells the access log whose facts it shows."""

import re
from collections.abc import Callable
from typing import Any, TypeVar
from urllib.parse import parse_qs, urlsplit

from django.conf import settings
from django.db import connection
from django.db.models import QuerySet
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe
from django_htmx.http import HttpResponseClientRefresh, push_url, replace_url

from collective.models import PersonRollup, TraceEntry
from collective.screen import trace
from collective.screen.charts import bar_chart
from collective.screen.detail import detail_of
from collective.screen.overview import overview_of
from collective.screen.people import find_people
from collective.screen.state import State, read_state
from companions.accounts.access_log import record_views
from companions.accounts.guards import PersonRequest, admins_only
from companions.errors import Invalid, NotFound, Refusal

T = TypeVar("T")
PEOPLE_A_PAGE = 15
TRACE_ROWS_A_PAGE = 25


@require_safe
@admins_only
def screen(request: PersonRequest) -> HttpResponse:
    """HTMX gets the same page without the overview, and takes from it the parts that depend on the URL."""
    if not settings.COLLECTIVE_MEMORY_ENABLED:
        off = render(request, "collective/off.html", {"embedded": connection.vendor == "sqlite"})
        off["HX-Refresh"] = "true"
        return off
    state, problems = read_state(request.GET)
    context = _workspace(request, state, problems)
    if request.htmx:
        remember = replace_url if _goes_on_typing(request, state) else push_url
        return remember(render(request, "collective/screen.html", context), state.url())
    status = 400 if problems else 404 if state.user and not context["detail"] else 200
    return render(request, "collective/screen.html", context | _overview(request), status=status)


@require_safe
@admins_only
def overview(request: PersonRequest) -> HttpResponse:
    return render(request, "collective/overview.html", _overview(request))


@require_safe
@admins_only
def live(request: PersonRequest) -> HttpResponse:
    """What the open screen polls: the list, the person and the trace. A trace that is being read gives `up_to`."""
    if not settings.COLLECTIVE_MEMORY_ENABLED:
        return HttpResponseClientRefresh()
    up_to = request.GET.get("up_to", "")
    if up_to and not re.fullmatch("[0-9]{1,18}", up_to):
        raise Invalid("up_to", _("Give the id of an entry."))
    context = _workspace(request, _valid_state(request), [], up_to=int(up_to or 0))
    return render(request, "collective/live.html", context)


@require_safe
@admins_only
def download(request: PersonRequest) -> StreamingHttpResponse:
    state = _valid_state(request)
    selected = _selected(request, state)
    if state.user and not selected:
        raise NotFound(_("No such person."))
    return StreamingHttpResponse(
        trace.csv_chunks(_entries(request, state, selected)) if request.method == "GET" else [],
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": 'attachment; filename="trace.csv"'},
    )


def _workspace(request: PersonRequest, state: State, problems: list[str], *, up_to: int = 0) -> dict[str, Any]:
    organization, selected = request.user.organization, _selected(request, state)
    search: dict[str, Any] = {"q": state.q, "failing": state.failing, "sort": state.sort, "limit": PEOPLE_A_PAGE}
    people = _paged(lambda after: find_people(organization.pk, cursor=after, **search), state.people_after, problems)
    entries = _entries(request, state, selected)
    shown = entries.filter(pk__lte=up_to) if up_to else entries
    # Asking for the passes is the way to see each one.
    rows: dict[str, Any] = {"rows": TRACE_ROWS_A_PAGE, "fold": not state.event}
    page = _paged(lambda after: trace.trace_page(shown, cursor=after, **rows), state.trace_after, problems)
    with_words = [entry.person_id for entry in page.items if entry.fact and entry.fact.text]
    record_views(request.user, [selected.pk] if selected else with_words)
    return {
        "state": state,
        "problems": problems,
        "people": people,
        "detail": selected
        and detail_of(selected, version=state.version, facts_page=state.facts_page, history_page=state.history_page),
        "promotable": organization.promotable_labels,
        "meanings": trace.MEANINGS.items(),
        "trace": page,
        "news": bool(up_to) and entries.filter(pk__gt=up_to).exists(),
    }


def _valid_state(request: PersonRequest) -> State:
    state, problems = read_state(request.GET)
    if problems:
        raise Refusal(problems[0])
    return state


def _selected(request: PersonRequest, state: State) -> PersonRollup | None:
    """Someone with no roll-up looks the same as nobody, whatever else they may have."""
    if not state.user:
        return None
    rollups = PersonRollup.objects.filter(organization_id=request.user.organization_id, user_id=state.user)
    return rollups.select_related("person").defer("keys").first()


def _entries(request: PersonRequest, state: State, selected: PersonRollup | None) -> QuerySet[TraceEntry]:
    if state.user:
        entries = TraceEntry.objects.filter(person_id=selected.pk) if selected else TraceEntry.objects.none()
    else:
        entries = TraceEntry.objects.filter(organization_id=request.user.organization_id)
    return trace.narrowed(entries, event=state.event, since=state.since, until=state.until)


def _paged(read: Callable[[str], T], cursor: str, problems: list[str]) -> T:
    """A bad cursor gives the first page, and a message."""
    try:
        return read(cursor)
    except Invalid as error:
        problems.append(error.message)
        return read("")


def _goes_on_typing(request: PersonRequest, state: State) -> bool:
    """One search is one step for the Back button, however many keystrokes it took."""
    before = parse_qs(urlsplit(request.htmx.current_url or "").query)
    return request.htmx.trigger == "search" and bool(state.q) and "q" in before


def _overview(request: PersonRequest) -> dict[str, Any]:
    figures = overview_of(request.user.organization_id)
    return {"overview": figures, "chart": bar_chart(figures.days, TraceEntry.Event.values)}
