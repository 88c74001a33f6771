"""Who may open a page."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponseBase
from django.utils.translation import gettext_lazy as _
from django_htmx.middleware import HtmxDetails

from companions.accounts.models import Person
from companions.errors import Forbidden

OWN_PAGES_ONLY = "own_pages_only"
MEMORY_PAGE_ONLY = "memory_page_only"
View = Callable[..., HttpResponseBase]


class PersonRequest(HttpRequest):
    """A request that has passed one of the guards."""

    user: Person
    htmx: HtmxDetails


def own_pages_only(request: HttpRequest) -> bool:
    """Signed in by a host app's link, which must give nothing that outlasts it and no role's powers."""
    return bool(request.session.get(OWN_PAGES_ONLY))


def _on_memory_page(request: HttpRequest) -> bool:
    """With the steps that open on it and the addresses that lead to it. A preview would quote the history."""
    name = request.resolver_match and request.resolver_match.url_name or ""
    return name in ("home", "settings", "work-status", "memory") or (
        name.startswith("memory-") and name != "memory-preview"
    )


def _guard(allowed: Callable[[PersonRequest], bool], refusal: object = "") -> Callable[[View], View]:
    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: PersonRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
            if not request.user.is_authenticated:
                return redirect_to_login(request.get_full_path())
            if request.session.get(MEMORY_PAGE_ONLY) and not _on_memory_page(request):
                raise Forbidden(str(_("This link opens your memory page only.")))
            if not allowed(request):
                raise Forbidden(str(refusal))
            return view(request, *args, **kwargs)

        return guarded

    return decorate


signed_in = _guard(lambda request: True)
fully_signed_in = _guard(lambda request: not own_pages_only(request), _("This link opens your own pages only."))
admins_only = _guard(
    lambda request: request.user.is_admin and not own_pages_only(request),
    _("This page is for your organization's admins."),
)
