"""Following a link that works once."""

from datetime import timedelta
from typing import Any

from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from companions.accounts.forms import LOGIN_TAKEN, JoinForm, SetupForm, choose_password_form
from companions.accounts.guards import MEMORY_PAGE_ONLY, OWN_PAGES_ONLY
from companions.accounts.links import find_link, use_up
from companions.accounts.models import Link, Person
from companions.errors import Invalid, NotFound
from memory_admin.actions.organizations import accept_invitation, set_up_server
from memory_admin.actions.sign_on.accounts import provider_of
from memory_admin.pages.entry.admitting import admit, send_to_provider, start_session
from memory_admin.pages.posting import allow_get_or_post, posted

OWN_PAGES_SESSION = timedelta(hours=1)


@allow_get_or_post
def follow_link(request: HttpRequest, token: str) -> HttpResponse:
    """Only a POST uses the link up: mail scanners and link previews send a GET."""
    link = find_link(token)
    if link is None:
        raise NotFound(_("This link has expired, or has been used already."))
    provider = provider_of(link.organization_id) if link.purpose == Link.Purpose.INVITATION else None
    if provider and request.method == "POST" and (provider.required or "sso" in request.POST):
        return send_to_provider(request, provider, next=reverse("home"), invitation=link.pk)
    form = None if provider and provider.required else _form_for(link, posted(request))
    if request.method != "POST" or (form and not form.is_valid()):
        return render(request, "pages/entry/link.html", {"link": link, "form": form, "provider": provider})

    with transaction.atomic():
        use_up(link)
        person = _person_for(link, form)
    if link.purpose not in (Link.Purpose.OWN_PAGES, Link.Purpose.MEMORY_PAGE):
        return admit(request, person, reverse("checklist" if link.purpose == Link.Purpose.SETUP else "home"))
    start_session(request, person, lasting=OWN_PAGES_SESSION)
    request.session[OWN_PAGES_ONLY] = True
    request.session[MEMORY_PAGE_ONLY] = link.purpose == Link.Purpose.MEMORY_PAGE
    return redirect("home")


def _form_for(link: Link, data: Any) -> Any:
    if link.purpose == Link.Purpose.PASSWORD:
        assert link.person
        return choose_password_form(link.person, data)
    forms = {Link.Purpose.SETUP.value: SetupForm, Link.Purpose.INVITATION.value: JoinForm}
    return forms[link.purpose](data) if link.purpose in forms else None


def _person_for(link: Link, form: Any) -> Person:
    if link.person:
        if form and not form.store():
            raise Invalid("login", str(LOGIN_TAKEN))
        return link.person
    person: Person = form.save(commit=False)
    if link.organization:
        accept_invitation(person, link)
    else:
        set_up_server(person, slug=form.cleaned_data["slug"], name=form.cleaned_data["organization_name"])
    return person
