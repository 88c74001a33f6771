"""A small step, such as a confirmation: it opens in place with HTMX, and is a page of its own without."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.utils.http import url_has_allowed_host_and_scheme
from django_htmx.http import reselect, reswap, retarget

from companions.accounts.guards import PersonRequest
from memory_admin.pages.posting import refusal_status


def way_back(request: PersonRequest, default: str) -> str:
    """The page that the step was opened from, if that is one of ours."""
    asked = request.GET.get("next", "")
    ours = asked.startswith("/") and asked.isprintable() and url_has_allowed_host_and_scheme(asked, allowed_hosts=None)
    return asked if ours else default


def render_panel(request: PersonRequest, template: str, context: dict[str, Any], *, back: str) -> HttpResponse:
    """A step that succeeds redirects, so a POST that ends here was refused."""
    if request.method != "POST":
        return render(request, template, {**context, "back": back})
    response = render(request, template, {**context, "back": back}, status=refusal_status(request))
    return reselect(reswap(retarget(response, "closest .slot"), "innerHTML"), ".panel")
