"""The organization's companions and agents, and the switch for the built-in psychologists."""

from typing import Any

from django import forms
from django.contrib import messages
from django.forms import model_to_dict
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST, require_safe

from companions.accounts.guards import PersonRequest, admins_only
from companions.accounts.validation import check_choice
from companions.conversations.cast import organization_companions
from companions.conversations.models import Companion
from companions.conversations.psychologists import built_in_psychologists, offers_psychologists
from companions.errors import Invalid
from memory_admin.actions.companions import CHANGEABLE, add_companion, offer_psychologists, put_companion
from memory_admin.actions.organizations import set_retired
from memory_admin.pages.companions import CompanionForm
from memory_admin.pages.panels import render_panel
from memory_admin.pages.posting import allow_get_or_post, posted

PAGE = "organization-companions"
KINDS = {
    Companion.Kind.COMPANION: _("Companion: shares one memory of each person with the other companions"),
    Companion.Kind.AGENT: _("Agent: knows only what it heard itself, and the collective facts"),
    Companion.Kind.PSYCHOLOGIST: _("Psychologist: learns nothing, and keeps the notes that a person accepts"),
}


class EditForm(CompanionForm):
    confidential = forms.BooleanField(
        label=_("Confidential"),
        label_suffix="",
        help_text=_(
            "For an HR agent, say. It is never a witness, and admins are not shown who talks to it. "
            "So that this holds, you cannot turn it off again here."
        ),
        required=False,
    )

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["confidential"].disabled = self.initial.get("confidential", False)


class AddForm(EditForm):
    field_order = ["name", "kind", "slug"]
    kind = forms.ChoiceField(
        label=_("Kind"),
        help_text=_("A companion's kind never changes."),
        choices=list(KINDS.items()),
        initial=Companion.Kind.COMPANION,
        widget=forms.RadioSelect,
    )
    slug = forms.CharField(
        label=_("Slug"),
        help_text=_("What apps call it. Left empty, it is made from the name."),
        required=False,
        widget=forms.TextInput({"autocapitalize": "none", "spellcheck": "false"}),
    )


@require_safe
@admins_only
def companions(request: PersonRequest) -> HttpResponse:
    ours = request.user.organization_id
    built_in = built_in_psychologists(ours)
    added = sorted(organization_companions(ours).exclude(pk__in=built_in), key=lambda one: one.name.casefold())
    context = {
        "in_use": [one for one in added if not one.retired],
        "retired": [one for one in added if one.retired],
        "psychologists": built_in.order_by("name"),
        "offered": offers_psychologists(ours),
    }
    return render(request, "pages/organization/companions.html", context)


@allow_get_or_post
@admins_only
def add(request: PersonRequest) -> HttpResponse:
    form = AddForm(posted(request))
    if form.is_valid():
        try:
            companion = add_companion(request.user.organization_id, by=request.user, **form.cleaned_data)
        except Invalid as error:
            form.add_error(error.field, error.message)
        else:
            messages.success(request, _("%(name)s is ready to chat.") % {"name": companion.name})
            return redirect(PAGE)
    return render_panel(request, "pages/companions/create.html", {"form": form}, back=reverse(PAGE))


@allow_get_or_post
@admins_only
def edit(request: PersonRequest, slug: str) -> HttpResponse:
    companion = _ours(request, slug)
    form = EditForm(posted(request), initial=model_to_dict(companion, CHANGEABLE), auto_id=f"edit-{slug}-%s")
    if not form.is_valid():
        return render_panel(request, "pages/companions/edit.html", {"form": form}, back=reverse(PAGE))
    put_companion(companion.organization_id, slug, kind=companion.kind, by=request.user, **form.cleaned_data)
    messages.success(request, _("Changes saved."))
    return redirect(PAGE)


@allow_get_or_post
@admins_only
def retire(request: PersonRequest, slug: str) -> HttpResponse:
    companion = _ours(request, slug)
    if request.method != "POST":
        return render_panel(request, "pages/organization/retire.html", {"companion": companion}, back=reverse(PAGE))
    set_retired(companion.organization_id, slug, retired=True, by=request.user)
    messages.success(request, _("%(name)s is retired.") % {"name": companion.name})
    return redirect(PAGE)


@require_POST
@admins_only
def restore(request: PersonRequest, slug: str) -> HttpResponse:
    companion = set_retired(request.user.organization_id, slug, retired=False, by=request.user)
    messages.success(request, _("%(name)s is ready to chat.") % {"name": companion.name})
    return redirect(PAGE)


@require_POST
@admins_only
def switch_psychologists(request: PersonRequest) -> HttpResponse:
    offered = check_choice("offered", request.POST.get("offered", ""), ["true", "false"]) == "true"
    offer_psychologists(request.user.organization_id, offered, by=request.user)
    messages.success(request, _("Changes saved."))
    return redirect(PAGE)


def _ours(request: PersonRequest, slug: str) -> Companion:
    return get_object_or_404(organization_companions(request.user.organization_id), slug=slug)
