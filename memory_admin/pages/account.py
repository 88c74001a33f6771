"""The account page: settings, ways to sign in, personal keys, and leaving."""

from typing import Any

from django.contrib import auth, messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path, reverse
from django.utils import translation
from django.utils.translation import gettext as _

from companions.accounts import keys
from companions.accounts.forms import ChangePasswordForm, DetailsForm, LocaleForm, choose_password_form
from companions.accounts.guards import PersonRequest, fully_signed_in, own_pages_only, signed_in
from companions.accounts.models import Person
from companions.conversations.cast import open_companions
from companions.errors import Forbidden, Invalid
from memory_admin.actions.organizations import holds_every_platform_admin, is_last_admin
from memory_admin.actions.people import change_settings, delete_person, issue_personal_key
from memory_admin.actions.sign_on.accounts import is_linked, may_unlink, provider_of
from memory_admin.pages.guessing import count_confirmation
from memory_admin.pages.once import only_once
from memory_admin.pages.panels import render_panel
from memory_admin.pages.posting import allow_get_or_post, posted, refusal_status


@allow_get_or_post
@signed_in
def account(request: PersonRequest) -> HttpResponse:
    """A POST changes the time zone and the language."""
    person = request.user
    form = LocaleForm(posted(request), initial={"timezone": person.timezone, "language": person.language})
    if not form.is_valid():
        return _page(request, form=form, refused=form.is_bound)
    change_settings(person, **form.cleaned_data)
    with translation.override(person.language or translation.get_language_from_request(request)):
        messages.success(request, _("Changes saved."))
    return redirect("account")


def _page(request: PersonRequest, *, refused: bool = False, **context: Any) -> HttpResponse:
    person = request.user
    shown: dict[str, Any] = {
        "form": LocaleForm(initial={"timezone": person.timezone, "language": person.language}),
        "keys": person.keys.filter(revoked_at=None).order_by("-pk"),
        "companions": open_companions(person),
    }
    if provider := provider_of(person.organization_id):
        shown |= {
            "provider": provider,
            "linked": is_linked(person, provider),
            "may_unlink": may_unlink(person, provider),
        }
    status = refusal_status(request) if refused else 200
    return render(request, "pages/account/index.html", shown | context, status=status)


@allow_get_or_post
@fully_signed_in
def details(request: PersonRequest) -> HttpResponse:
    if request.POST.get("current_password"):
        count_confirmation(request.user)
    # A form writes what it is given onto its instance, even if it then refuses it.
    form = DetailsForm(posted(request), instance=Person.objects.get(pk=request.user.pk))
    if not (form.is_valid() and form.store()):
        return render_panel(request, "pages/account/details.html", {"form": form}, back=reverse("account"))
    messages.success(request, _("Changes saved."))
    return redirect("account")


@allow_get_or_post
@fully_signed_in
def password(request: PersonRequest) -> HttpResponse:
    person = request.user
    if request.POST.get("old_password"):
        count_confirmation(person)
    form = (ChangePasswordForm if person.has_password else choose_password_form)(person, posted(request))
    if not (form.is_valid() and form.store()):
        return render_panel(request, "pages/account/password.html", {"form": form}, back=reverse("account"))
    auth.update_session_auth_hash(request, person)
    messages.success(request, _("Your password is set. Any other browser has been signed out."))
    return redirect("account")


@allow_get_or_post
@fully_signed_in
@only_once("account")
def create_key(request: PersonRequest) -> HttpResponse:
    """The key goes into this one response. A redirect would have to keep it in a cookie or the session."""
    if request.method != "POST":
        return redirect("account")
    try:
        _key, secret = issue_personal_key(
            request.user, name=request.POST.get("name", "").strip(), companion=request.POST.get("companion")
        )
    except Invalid as error:
        return _page(request, key_problem=error.message, refused=True)
    return _page(request, secret=secret)


@allow_get_or_post
@signed_in
def revoke_key(request: PersonRequest, pk: int) -> HttpResponse:
    in_use = request.user.keys.filter(pk=pk, revoked_at=None)
    key = get_object_or_404(in_use)
    if request.method != "POST":
        return render_panel(request, "pages/account/revoke_key.html", {"key": key}, back=reverse("account"))
    keys.revoke(in_use)
    messages.success(request, _("Key revoked."))
    return redirect("account")


@allow_get_or_post
@signed_in
def delete(request: PersonRequest) -> HttpResponse:
    person = request.user
    # Any admin can get a host app's link to anyone, also to someone who outranks them.
    if person.is_privileged and own_pages_only(request):
        raise Forbidden(_("This link opens your own pages only."))
    if request.POST.get("sure"):
        delete_person(person, by=person)
        auth.logout(request)
        messages.success(request, _("Your account is deleted, with everything that was held about you."))
        return redirect("sign-in")
    context = {
        "memories": person.memories.count(),
        "lines": person.messages.count(),
        "last_admin": is_last_admin(person),
        "last_platform_admin": holds_every_platform_admin(Person.objects.filter(pk=person.pk)),
    }
    return render_panel(request, "pages/account/delete.html", context, back=reverse("account"))


urlpatterns = [
    path("settings/account/", account, name="account"),
    path("settings/account/details/", details, name="account-details"),
    path("settings/account/password/", password, name="account-password"),
    path("settings/account/keys/", create_key, name="account-keys"),
    path("settings/account/keys/<int:pk>/revoke/", revoke_key, name="account-revoke-key"),
    path("settings/account/delete/", delete, name="account-delete"),
]
