"""The page on which a person lets an app in, and picks its companion."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_http_methods

from companions.accounts.guards import PersonRequest, fully_signed_in
from companions.conversations.cast import open_companions
from companions.errors import Invalid
from memory_admin.actions.grants.clients import site_of
from memory_admin.actions.grants.tokens import NEW_COMPANION
from memory_admin.doors.discovery import issuer_for

# Unlike other pages' it has no `form-action`, which browsers also apply to the redirects that follow the form.
POLICY = "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; frame-ancestors 'none'"


@require_http_methods(["GET", "HEAD", "POST"])
@fully_signed_in
def authorize(request: PersonRequest) -> HttpResponse:
    from memory_admin.doors.oauth.protocol import OAuth2Error, Server

    server = Server(issuer_for(request))
    try:
        asked = server.get_consent_grant(request, end_user=request.user)
    except OAuth2Error as error:
        # Anyone can register an address, so an error sends nobody there unasked.
        back = server.handle_error_response(request, error).get("Location")
        context = {"error": error.error, "description": error.get_error_description(), "back": back}
        return render(request, "pages/consent/refused.html", context, status=400)
    if request.method != "POST":
        return _page(request, asked)
    try:
        person = request.user if "allow" in request.POST else None
        return server.create_authorization_response(request, person, asked)
    except Invalid as error:
        return _page(request, asked, problem=error.message)


def _page(request: PersonRequest, asked: Any, *, problem: str = "") -> HttpResponse:
    context = {
        "app": asked.client.client.name,
        "site": site_of(asked.redirect_uri),
        "redirect_uri": asked.redirect_uri,
        "companions": open_companions(request.user),
        "new_companion": NEW_COMPANION,
        "problem": problem,
    }
    response = render(request, "pages/consent/index.html", context, status=422 if problem else 200)
    response["Content-Security-Policy"] = POLICY
    return response
