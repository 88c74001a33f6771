"""Single sign-on: leaving for the provider, coming back, and linking an account that is already there."""

from datetime import timedelta

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET, require_POST

from companions.accounts.forms import ConfirmPasswordForm
from companions.accounts.guards import PersonRequest, fully_signed_in
from companions.accounts.models import Provider
from companions.accounts.validation import SLUG
from companions.errors import NotFound
from memory_admin.actions.sign_on import accounts, protocol
from memory_admin.pages.entry.admitting import send_to_provider, start_session
from memory_admin.pages.guessing import count_address, count_confirmation
from memory_admin.pages.panels import render_panel, way_back
from memory_admin.pages.posting import allow_get_or_post, posted

# The provider is asked only at sign-in, so this is how long a change there can go unnoticed.
SESSION = timedelta(hours=12)


def _provider_named(slug: str) -> Provider:
    named = Provider.objects.select_related("organization").filter
    if SLUG.fullmatch(slug) and (
        provider := named(organization__slug=slug).first() or named(organization__slug__iexact=slug).first()
    ):
        return provider
    raise NotFound(_("No organization of this name has single sign-on."))


@require_GET
def begin(request: PersonRequest) -> HttpResponse:
    count_address(request.META.get("REMOTE_ADDR", ""))
    provider = _provider_named(request.GET.get("organization", "").strip())
    return send_to_provider(request, provider, next=way_back(request, reverse("home")))


@require_GET
def come_back(request: HttpRequest, slug: str) -> HttpResponse:
    provider = _provider_named(slug)
    visitor, intent = protocol.finish(request, provider)
    person = accounts.arrive(provider, visitor, link=intent.get("link"), invitation=intent.get("invitation"))
    start_session(request, person, lasting=SESSION)
    if intent.get("link"):
        messages.success(request, _("Your account is linked to single sign-on."))
    return redirect(intent["next"])


@allow_get_or_post
@fully_signed_in
def link(request: PersonRequest) -> HttpResponse:
    """It is one more way into the account, so it takes the password."""
    provider = _provider_named(request.user.organization.slug)
    if request.POST.get("password"):
        count_confirmation(request.user)
    form = ConfirmPasswordForm(request.user, posted(request))
    if not form.is_valid():
        return render_panel(request, "pages/account/link.html", {"form": form}, back=reverse("account"))
    return send_to_provider(request, provider, next=reverse("account"), link=request.user.pk)


@require_POST
@fully_signed_in
def unlink(request: PersonRequest) -> HttpResponse:
    accounts.unlink(request.user, by=request.user)
    messages.success(request, _("Single sign-on no longer opens your account."))
    return redirect("account")
