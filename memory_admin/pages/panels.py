"""A small step, such as a confirmation: it opens in place with HTMX, and is a page of its own without."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.utils.http import url_has_allowed_host_and_scheme
from django_htmx.http import reselect, reswap, retarget

from companions.accounts.guards import PersonRequest


def way_back(request: PersonRequest, default: str) -> str:
    """The page that the step was opened from, if that is one of ours."""
    asked = request.GET.get("next", "")
    ours = asked.startswith("/") and asked.isprintable() and url_has_allowed_host_and_scheme(asked, allowed_hosts=None)
    return asked if ours else default


def refusal_status(request: PersonRequest) -> int:
    """For a page that shows what is wrong with a form. HTMX would not put a 422 on screen."""
    return 200 if request.htmx else 422


def render_panel(request: PersonRequest, template: str, context: dict[str, Any], *, back: str) -> HttpResponse:
    """A step that succeeds redirects, so a POST that ends here was refused."""
    if request.method != "POST":
        return render(request, template, {**context, "back": back})
    response = render(request, template, {**context, "back": back}, status=refusal_status(request))
    return reselect(reswap(retarget(response, "closest .slot"), "innerHTML"), ".panel")
