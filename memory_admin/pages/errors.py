"""Error pages. An HTMX request gets the bare message, which the page shows as a notice."""

import sys

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.translation import gettext as _

from companions.errors import Refusal
from memory_admin.queue.storage import refusal_for

PLAIN = "text/plain; charset=utf-8"


def _answer(request: HttpRequest, status: int, title: str, message: str, *, bare: bool = False) -> HttpResponse:
    """A `bare` page leaves out the navigation, which needs the database."""
    if request.path.startswith(("/api/", "/mem0/", "/v1/")):
        return JsonResponse({"detail": message, "field": None}, status=status)
    if request.headers.get("HX-Request"):
        return HttpResponse(message, status=status, content_type=PLAIN)
    context = {"status": status, "title": title, "message": message}
    if bare:
        return HttpResponse(render_to_string("error.html", context), status=status)
    return render(request, "error.html", context, status=status)


def refused(request: HttpRequest, error: Refusal, *, bare: bool = False) -> HttpResponse:
    titles = {403: _("Not allowed"), 404: _("Not found")}
    title = _("Not available right now") if error.status > 500 else titles.get(error.status, _("That did not work"))
    response = _answer(request, error.status, title, str(error), bare=bare)
    for name, value in error.headers.items():
        response[name] = value
    return response


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    message = _("The request is malformed, too large, or for a host name that MEMORY_ADMIN_URL does not give.")
    return _answer(request, 400, _("That did not work"), message, bare=True)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _answer(request, 403, _("Not allowed"), _("You do not have access to this page."))


def form_expired(request: HttpRequest, reason: str = "") -> HttpResponse:
    return _answer(request, 403, _("That did not work"), _("This form has expired. Reload the page and try again."))


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _answer(request, 404, _("Not found"), _("There is nothing at this address."))


def server_error(request: HttpRequest) -> HttpResponse:
    """Also for what a middleware met and is no fault of ours: a stalled upload, a full disk, or no database."""
    if refusal := refusal_for(sys.exception()):
        return refused(request, refusal, bare=True)
    message = _("The fault is ours, and it is in the server's log. Please try again.")
    return _answer(request, 500, _("Something went wrong"), message, bare=True)
