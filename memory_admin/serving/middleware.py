"""What holds for every response."""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib.auth.views import redirect_to_login
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import resolve_url
from django.utils import timezone, translation
from django.utils.deprecation import MiddlewareMixin
from django_htmx.http import HttpResponseClientRedirect

from companions.accounts.guards import own_pages_only
from companions.errors import Forbidden, Refusal
from memory_admin.pages import errors

CONTENT_SECURITY_POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'"
)
# These take a key and never a cookie.
DOORS = ("/api/", "/v1/", "/mem0/")


class PrivateHeadersMiddleware(MiddlewareMixin):
    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        response.headers.setdefault("Content-Security-Policy", CONTENT_SECURITY_POLICY)
        response["Cache-Control"] = "no-store"
        return response


class PersonMiddleware(MiddlewareMixin):
    """Serves pages in the person's language and time zone, and turns refusals into pages."""

    def process_request(self, request: Any) -> None:
        """Before the address is resolved and the form's token checked, so that their error pages follow suit."""
        timezone.deactivate()
        if request.path.startswith(DOORS) or not request.user.is_authenticated:
            return
        timezone.activate(request.user.zone)
        if request.user.language:
            translation.activate(request.user.language)

    def process_view(self, request: Any, view: Callable[..., Any], args: Any, kwargs: Any) -> HttpResponse | None:
        if request.resolver_match.app_name == "admin" and own_pages_only(request):
            return errors.refused(request, Forbidden(translation.gettext("This link opens your own pages only.")))
        return None

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, Refusal):
            return errors.refused(request, error)
        if isinstance(error, OperationalError | InterfaceError):
            return errors.database_down(request)
        return None

    def process_response(self, request: Any, response: HttpResponse) -> HttpResponse:
        """An expired sign-in leads the whole window to the sign-in page, and back to the page that was open."""
        if (
            response.status_code == 302
            and request.htmx
            and response["Location"].startswith(resolve_url(settings.LOGIN_URL))
        ):
            page = urlsplit(request.htmx.current_url or "/")
            back = f"{page.path}?{page.query}".rstrip("?")
            return HttpResponseClientRedirect(redirect_to_login(back)["Location"])
        return response
