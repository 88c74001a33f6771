"""A page that shows a new secret cannot redirect, so reloading it sends its form again."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.http import HttpResponseBase
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from companions.accounts.guards import PersonRequest, View
from companions.accounts.keys import digest_of

SENT, REMEMBERED = "forms_sent", 20


def only_once(page: str | Callable[[PersonRequest], str]) -> Callable[[View], View]:
    """A form that is sent again makes nothing, and leads to `page`. The view must answer with a fresh form."""

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: PersonRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
            # Django masks this token anew for each page, so it tells one showing of a form from the next.
            token = request.POST.get("csrfmiddlewaretoken")
            if not token:
                return view(request, *args, **kwargs)
            form, sent = digest_of(request.path + token)[:16], request.session.get(SENT, [])
            if form in sent:
                messages.info(request, _("This form was sent already, so nothing new was made."))
                return redirect(page if isinstance(page, str) else page(request))
            response = view(request, *args, **kwargs)
            if response.status_code < 400:
                request.session[SENT] = [*sent, form][-REMEMBERED:]
            return response

        return guarded

    return decorate
