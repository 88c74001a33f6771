"""Template pieces that every screen uses."""

from datetime import datetime
from typing import Any

from django import template
from django.contrib.humanize.templatetags.humanize import naturaltime
from django.urls import reverse
from django.utils import formats, timezone
from django.utils.html import format_html
from django.utils.timesince import timesince
from django.utils.translation import gettext as _

register = template.Library()


def time_element(moment: datetime, shown: str) -> str:
    """However briefly it is shown, it carries the whole time."""
    local = timezone.localtime(moment)
    in_full = f"{formats.date_format(local, 'DATETIME_FORMAT')} {local:%Z}"
    return format_html('<time datetime="{}" title="{}">{}</time>', local.isoformat(), in_full, shown)


@register.filter
def ago(moment: datetime | None) -> str:
    """A relative time that carries the absolute one."""
    if moment is None:
        return ""
    days = (timezone.now() - moment).days
    relative = _("%(time)s ago") % {"time": timesince(moment, depth=1)} if days >= 1 else naturaltime(moment)
    return time_element(moment, relative)


@register.simple_tag(takes_context=True)
def nav_link(context: Any, name: str, label: str) -> str:
    href = reverse(name)
    current = "page" if context["request"].path.startswith(href) else "false"
    return format_html('<li><a href="{}" aria-current="{}">{}</a></li>', href, current, label)
