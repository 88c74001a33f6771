"""An organization's settings, for its admins: promotable categories, roles, deactivation and invitations."""

from typing import Any
from urllib.parse import urlencode

from django.conf import settings
from django.contrib import messages
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST, require_safe

from collective.screen.people import exact_first, listed
from companions.accounts.authority import roles_given_by
from companions.accounts.guards import PersonRequest, admins_only
from companions.accounts.models import Category, Role
from companions.accounts.searching import matching
from companions.accounts.validation import MAX_ID, check_choice, check_text
from companions.errors import Invalid
from memory_admin.actions import organizations
from memory_admin.actions.addresses import absolute_url
from memory_admin.pages.once import only_once

PEOPLE_A_PAGE = 25
EXAMPLES = {
    Category.IDENTITY: gettext_lazy("Name, age, home, work"),
    Category.PREFERENCE: gettext_lazy("Likes, dislikes and habits"),
    Category.PROJECT: gettext_lazy("What they are working toward"),
    Category.CONSTRAINT: gettext_lazy("What they must do or avoid"),
    Category.STYLE: gettext_lazy("How they want to be answered"),
    Category.RELATIONSHIP: gettext_lazy("Family, friends and pets"),
    Category.OTHER: gettext_lazy("Whatever fits nowhere else"),
}
GROUPS = {"admins": ~Q(role=Role.MEMBER), "deactivated": Q(is_active=False)}


@require_safe
@admins_only
def organization(request: PersonRequest) -> HttpResponse:
    return render(request, "pages/organization/settings.html", _context(request))


@require_POST
@admins_only
def save_promotable(request: PersonRequest) -> HttpResponse:
    organizations.set_promotable(request.user.organization, request.POST.getlist("promotable"), by=request.user)
    messages.success(request, _("Saved. Everyone's collective facts are being checked against this list."))
    return redirect("organization")


@require_POST
@admins_only
def change_member(request: PersonRequest, pk: int) -> HttpResponse:
    person = get_object_or_404(request.user.organization.people, pk=pk)
    active = request.POST.get("active")
    if active not in (None, "true", "false"):
        raise Invalid("active", _("Give true or false."))
    is_active = None if active is None else active == "true"
    organizations.change_membership(person, role=request.POST.get("role"), is_active=is_active, by=request.user)
    said = {
        None: _("The role of %(name)s is now: %(role)s."),
        True: _("%(name)s is active again."),
        False: _("%(name)s is deactivated. Their memory is kept."),
    }
    messages.success(request, said[is_active] % {"name": person.shown_name, "role": person.get_role_display()})
    return redirect(f"{reverse('organization')}?{_list_query(request)}".rstrip("?"))


@require_POST
@admins_only
@only_once("organization")
def invite(request: PersonRequest) -> HttpResponse:
    """Answers with the page and not a redirect, since the link is kept nowhere."""
    link, address = organizations.invite(request.user.organization, request.POST.get("role", ""), by=request.user)
    new = {"new_invitation": link, "new_address": absolute_url(address, request)}
    return render(request, "pages/organization/settings.html", _context(request) | new)


@require_POST
@admins_only
def withdraw(request: PersonRequest, pk: int) -> HttpResponse:
    organizations.withdraw_invitation(request.user.organization_id, pk, by=request.user)
    messages.success(request, _("The invitation is withdrawn."))
    return redirect("organization")


def _list_query(request: PersonRequest) -> str:
    return urlencode({name: request.GET[name] for name in ("q", "show", "cursor") if request.GET.get(name)})


def _context(request: PersonRequest) -> dict[str, Any]:
    ours = request.user.organization
    q = check_text("q", request.GET.get("q", "").strip(), limit=MAX_ID, required=False)
    show = request.GET.get("show", "")
    if show:
        check_choice("show", show, GROUPS)
    people = matching(ours.people.filter(GROUPS.get(show, Q())), q)
    page = exact_first(people, q, ["id"], cursor=request.GET.get("cursor"), limit=PEOPLE_A_PAGE)
    on_screen = listed(ours.pk).filter(person__in=page.items if settings.COLLECTIVE_MEMORY_ENABLED else [])
    facts = dict(on_screen.values_list("person_id", "facts"))
    return {
        "categories": [
            (category, EXAMPLES[category], category in ours.promotable_categories)
            for category in organizations.PROMOTABLE_CHOICES
        ],
        "roles": roles_given_by(request.user),
        "invitations": organizations.open_invitations(ours.pk).select_related("maker", "maker_key").order_by("-pk"),
        "members": [
            (person, organizations.may_change(person, by=request.user), facts.get(person.pk)) for person in page.items
        ],
        "next": page.next,
        "q": q,
        "show": show,
        "list_query": _list_query(request),
    }
