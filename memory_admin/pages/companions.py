"""A person's companions: their own, which they can change, and the organization's."""

from django import forms
from django.contrib import messages
from django.forms import model_to_dict
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path, reverse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_safe

from companions.accounts.guards import PersonRequest, signed_in
from companions.conversations.cast import MAX_PERSONA, add_own_companion, open_companions
from companions.conversations.models import Companion
from companions.conversations.psychologists import description_of
from memory_admin import erasure
from memory_admin.actions.companions import CHANGEABLE, put_own_companion
from memory_admin.pages.panels import render_panel
from memory_admin.pages.posting import LinesField, allow_get_or_post, posted


class CompanionForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=100, widget=forms.TextInput({"autofocus": True}))
    persona = LinesField(
        label=_("Persona"),
        help_text=_("Who they are and how they talk. The language model is given this as its instructions."),
        required=False,
        max_length=MAX_PERSONA,
        widget=forms.Textarea({"rows": 4}),
    )
    confidential = forms.BooleanField(
        label=_("Confidential"),
        label_suffix="",
        help_text=_("What you tell it never counts toward a collective fact, which admins can read."),
        required=False,
    )
    fiction = forms.BooleanField(
        label=_("For stories"),
        label_suffix="",
        help_text=_("What it hears from now on is a story or role-play: it is logged, and nothing is learnt from it."),
        required=False,
    )


@require_safe
@signed_in
def companions(request: PersonRequest) -> HttpResponse:
    everyone = open_companions(request.user)
    shared = [(one, description_of(one)) for one in everyone if not one.owner_id]
    context = {
        "own": [one for one in everyone if one.owner_id],
        "shared": [pair for pair in shared if not pair[0].is_psychologist],
        "psychologists": [pair for pair in shared if pair[0].is_psychologist],
    }
    return render(request, "pages/companions/list.html", context)


@allow_get_or_post
@signed_in
def create(request: PersonRequest) -> HttpResponse:
    form = CompanionForm(posted(request))
    if not form.is_valid():
        return render_panel(request, "pages/companions/create.html", {"form": form}, back=reverse("companions"))
    companion = add_own_companion(request.user, **form.cleaned_data)
    messages.success(request, _("%(name)s is ready to chat.") % {"name": companion.name})
    return redirect("companions")


@allow_get_or_post
@signed_in
def edit(request: PersonRequest, slug: str) -> HttpResponse:
    companion = _own(request, slug)
    form = CompanionForm(posted(request), initial=model_to_dict(companion, CHANGEABLE), auto_id=f"edit-{slug}-%s")
    if not form.is_valid():
        return render_panel(request, "pages/companions/edit.html", {"form": form}, back=reverse("companions"))
    put_own_companion(request.user, slug, **form.cleaned_data)
    messages.success(request, _("Changes saved."))
    return redirect("companions")


@allow_get_or_post
@signed_in
def delete(request: PersonRequest, slug: str) -> HttpResponse:
    companion = _own(request, slug)
    if request.method != "POST":
        context = {
            "companion": companion,
            "memories": erasure.only_heard_by(companion).count(),
            "conversations": companion.conversations.count(),
            "keys": request.user.keys.filter(companion_slug=slug, revoked_at=None).count(),
        }
        return render_panel(request, "pages/companions/delete.html", context, back=reverse("companions"))
    erasure.delete_companion(request.user, companion)
    messages.success(request, _("Companion deleted."))
    return redirect("companions")


def _own(request: PersonRequest, slug: str) -> Companion:
    return get_object_or_404(request.user.own_companions, slug=slug)


urlpatterns = [
    path("settings/companions/", companions, name="companions"),
    path("settings/companions/new/", create, name="companion-new"),
    path("settings/companions/<slug:slug>/edit/", edit, name="companion-edit"),
    path("settings/companions/<slug:slug>/delete/", delete, name="companion-delete"),
]
