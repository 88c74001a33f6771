"""The dates of a plan or a stay, as the pages show them."""

from datetime import timedelta

from django import template
from django.utils import formats, timezone
from django.utils.html import format_html

from companions.accounts.templatetags.ui import time_element
from companions.memories.models import Memory

register = template.Library()


@register.filter
def takes_place(memory: Memory) -> str:
    if not (memory.starts_at and memory.ends_at):
        return ""
    first, last = timezone.localtime(memory.starts_at), timezone.localtime(memory.ends_at - timedelta(seconds=1))
    has_hour = memory.ends_at - memory.starts_at <= timedelta(hours=1)
    shown = time_element(first, formats.date_format(first, "DATETIME_FORMAT" if has_hour else "DATE_FORMAT"))
    if has_hour or last.date() == first.date():
        return shown
    return format_html("{} – {}", shown, time_element(last, formats.date_format(last, "DATE_FORMAT")))
