"""What holds for every response."""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import resolve_url
from django.utils import timezone, translation
from django.utils.deprecation import MiddlewareMixin
from django_htmx.http import HttpResponseClientRedirect

from companions.accounts.guards import own_pages_only
from companions.errors import Forbidden
from memory_admin.pages import errors
from memory_admin.queue.storage import refusal_for
from memory_admin.serving.body_limits import UPLOAD_PAGE
from memory_admin.serving.clients import DOORS

CONTENT_SECURITY_POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'"
)


class PrivateHeadersMiddleware(MiddlewareMixin):
    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        response.headers.setdefault("Content-Security-Policy", CONTENT_SECURITY_POLICY)
        response["Cache-Control"] = "no-store"
        return response


class PersonMiddleware(MiddlewareMixin):
    """Serves pages in the person's language and time zone, and turns refusals into pages."""

    def process_request(self, request: Any) -> HttpResponse | None:
        """Before the address is resolved and the form's token checked, so that their error pages follow suit."""
        timezone.deactivate()
        if request.path.startswith(DOORS):
            return None
        if not request.user.is_authenticated:
            # Checking the form's token would wait for a stranger's whole file.
            return redirect_to_login(request.get_full_path()) if request.path == UPLOAD_PAGE else None
        timezone.activate(request.user.zone)
        if request.user.language:
            translation.activate(request.user.language)
        return None

    def process_view(self, request: Any, view: Callable[..., Any], args: Any, kwargs: Any) -> HttpResponse | None:
        if request.resolver_match.app_name == "admin" and own_pages_only(request):
            return errors.refused(request, Forbidden(translation.gettext("This link opens your own pages only.")))
        return None

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        refusal = refusal_for(error)
        return None if refusal is None else errors.refused(request, refusal, bare=refusal is not error)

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
