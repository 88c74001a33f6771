"""Links and labels of the collective screen."""

from datetime import datetime
from typing import Any

from django import template
from django.utils import formats, timezone
from django.utils.html import format_html, format_html_join
from django.utils.translation import gettext as _
from django.utils.translation import ngettext, pgettext

from collective.models import Fact, TraceEntry
from companions.accounts.templatetags.ui import time_element

register = template.Library()


@register.simple_tag(takes_context=True)
def state_url(context: Any, route: str = "collective", **changes: Any) -> str:
    """The address of this screen with some of its state changed."""
    return context["state"].changed(**changes).url(route)


@register.simple_tag(takes_context=True)
def state_inputs(context: Any, *own_fields: str) -> str:
    """Hidden inputs that carry the rest of the state through a form."""
    rest = context["state"].changed(**dict.fromkeys(own_fields))
    return format_html_join("", '<input type="hidden" name="{}" value="{}">', rest.parameters.items())


@register.simple_tag(takes_context=True)
def sort_header(context: Any, column: str, label: str, first: str, css: str = "") -> str:
    """`first` is the order that the first click gives."""
    current = context["state"].sort
    direction, following = {column: ("ascending", f"-{column}"), f"-{column}": ("descending", column)}.get(
        current, ("none", first)
    )
    cell = '<th scope="col" class="{}" aria-sort="{}"><a id="sort-{}" href="{}">{}</a></th>'
    return format_html(cell, css, direction, column, state_url(context, sort=following), label)


@register.filter
def on_day(moment: datetime) -> str:
    return _time(moment, pgettext("date format", "j M Y"))


@register.filter
def to_the_second(moment: datetime) -> str:
    """The trace stays open for long, and "a minute ago" would not stay true."""
    day = pgettext("date format", "j M") if moment.year == timezone.now().year else pgettext("date format", "j M Y")
    return _time(moment, f"{day} H:i:s")


def _time(moment: datetime, pattern: str) -> str:
    return time_element(moment, formats.date_format(timezone.localtime(moment), pattern))


@register.filter
def percent(share: float) -> int:
    """Never 100: some doubt always remains."""
    return min(int(100 * share + 0.5), 99)


@register.filter
def percent_label(share: float) -> str:
    return _("%(percent)s%%") % {"percent": percent(share)}


@register.filter
def event_label(event: str) -> str:
    return str(TraceEntry.Event(event).label)


@register.filter
def reason_label(reason: str) -> str:
    """An erased fact has no reason until the next pass records it."""
    return str(Fact.Reason(reason or Fact.Reason.ERASED).label)


@register.filter
def summary(entry: TraceEntry) -> str:
    """An entry's details in a few words."""
    details = entry.details
    if entry.event == TraceEntry.Event.PASS_COMPLETED:
        kind = _("Deep pass") if details["kind"] == "deep" else _("Incremental pass")
        return f"{kind} · {_counts(details['counts'])} · {details['duration_ms']:.0f}\N{NO-BREAK SPACE}ms"
    if entry.event == TraceEntry.Event.PROFILE_REGENERATED:
        return _("Version %(version)s") % details
    if entry.event == TraceEntry.Event.INVALIDATED:
        return reason_label(details["reason"])
    if entry.event == TraceEntry.Event.DISCREPANCY:
        return ""
    sessions = ngettext("%(sessions)s session", "%(sessions)s sessions", details["sessions"]) % details
    return f"{percent_label(details['confidence'])} · {sessions}"


def _counts(counts: dict[str, int]) -> str:
    phrases = {
        "checked": _("checked %(count)s"),
        "promoted": _("promoted %(count)s"),
        "reinforced": _("reinforced %(count)s"),
        "invalidated": _("invalidated %(count)s"),
        "discrepancy": _("discrepancies %(count)s"),
    }
    return ", ".join(phrase % {"count": counts[name]} for name, phrase in phrases.items() if name in counts)
