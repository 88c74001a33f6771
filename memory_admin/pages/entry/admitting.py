"""What every way in ends with."""

from datetime import timedelta
from typing import Any

from django.contrib import auth
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from companions.accounts.models import Person, Provider
from memory_admin.actions.sign_on import protocol
from memory_admin.actions.sign_on.accounts import is_linked, provider_of


def start_session(request: HttpRequest, person: Person, *, lasting: timedelta | None = None) -> None:
    request.session.flush()
    auth.login(request, person)
    request.session.set_expiry(lasting)


def admit(request: HttpRequest, person: Person, destination: str) -> HttpResponse:
    """For someone who gave a password or a link. Where single sign-on is required, that only lets them link it."""
    provider = provider_of(person.organization_id)
    if not (provider and provider.required):
        start_session(request, person)
        return redirect(destination)
    auth.logout(request)
    link = None if is_linked(person, provider) else person.pk
    return send_to_provider(request, provider, next=destination, link=link)


def send_to_provider(request: HttpRequest, provider: Provider, **intent: Any) -> HttpResponse:
    """A page that moves on by itself: the content security policy lets no form's redirect leave this site."""
    address = protocol.begin(request, provider, intent, ask_again=bool(intent.get("link")))
    response = render(request, "pages/entry/leaving.html", {"provider": provider, "address": address})
    response["Refresh"] = f"0; url={address}"
    return response
