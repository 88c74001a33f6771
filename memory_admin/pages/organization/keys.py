"""The organization's API keys."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from companions.accounts.guards import PersonRequest, admins_only
from companions.accounts.keys import issue_key
from memory_admin.actions.organization_keys import keys_in_use, revoke_key
from memory_admin.pages.once import only_once
from memory_admin.pages.panels import render_panel
from memory_admin.pages.posting import allow_get_or_post


@allow_get_or_post
@admins_only
@only_once("organization-keys")
def keys(request: PersonRequest) -> HttpResponse:
    """A POST makes one. It goes into this one response, and is kept nowhere."""
    admin, secret = request.user, ""
    if request.method == "POST":
        secret = issue_key(admin.organization, name=request.POST.get("name", "").strip(), by=admin)[1]
    context = {"keys": keys_in_use(admin.organization_id).order_by("-pk"), "secret": secret}
    return render(request, "pages/organization/keys.html", context)


@allow_get_or_post
@admins_only
def revoke(request: PersonRequest, pk: int) -> HttpResponse:
    key = get_object_or_404(keys_in_use(request.user.organization_id), pk=pk)
    if request.method != "POST":
        return render_panel(request, "pages/account/revoke_key.html", {"key": key}, back=reverse("organization-keys"))
    revoke_key(key.organization_id, pk, by=request.user)
    messages.success(request, _("Key revoked."))
    return redirect("organization-keys")
