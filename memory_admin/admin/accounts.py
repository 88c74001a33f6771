"""Organizations, their people, invitations and keys."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import Case, QuerySet, When
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from companions.accounts import keys
from companions.accounts.authority import may_delete, roles_given_by
from companions.accounts.guards import PersonRequest
from companions.accounts.links import open_links
from companions.accounts.models import ApiKey, Invitation, Link, Organization, Person, Role, default_promotable
from companions.accounts.searching import matching
from memory_admin import erasure
from memory_admin.actions import organizations, people
from memory_admin.actions.addresses import absolute_url
from memory_admin.admin.base import StaffAdmin, site

NO_PLATFORM_ADMIN_LEFT = _(
    "This leaves the server without a platform admin. Only its command line can then appoint another."
)


class ErasingAdmin(StaffAdmin):
    """Deletes through the erasure module. Django's own confirmation would list every message and memory."""

    def has_delete_permission(self, request: Any, obj: Any = None) -> bool:
        """Nobody erases someone else whom they may not change."""
        others = self.people_in([obj]).exclude(role=Role.MEMBER, is_staff=False) if obj else []
        return all(may_delete(request.user, one) for one in others)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        for row in queryset.order_by("pk"):
            self.delete_model(request, row)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        refused = {self.opts.verbose_name for row in objs if not self.has_delete_permission(request, row)}
        if not request.POST.get("post") and organizations.holds_every_platform_admin(self.people_in(objs)):
            messages.warning(request, NO_PLATFORM_ADMIN_LEFT)
        return [self.what_goes(row, request) for row in objs], {self.opts.verbose_name_plural: len(objs)}, refused, []

    def people_in(self, rows: Iterable[Any]) -> QuerySet[Person]:
        """Those who would go with these rows."""
        raise NotImplementedError

    def what_goes(self, row: Any, request: Any) -> str:
        raise NotImplementedError


class OrganizationForm(forms.ModelForm):
    promotable = forms.MultipleChoiceField(
        label=_("Promotable categories"),
        choices=[(category.value, category.label) for category in organizations.PROMOTABLE_CHOICES],
        initial=default_promotable,
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )


@admin.register(Organization, site=site)
class OrganizationAdmin(ErasingAdmin):
    form = OrganizationForm
    list_display = ["name", "slug", "created_at", "its_people"]
    search_fields = ["name", "slug"]
    ordering = ["name", "pk"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return True

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return True

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return ["name", "slug", "promotable", *(["its_people"] if obj else [])]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return ["slug", "its_people"] if obj else []

    @admin.display(description=_("people"))
    def its_people(self, organization: Organization) -> str:
        everyone, invite = reverse("admin:accounts_person_changelist"), reverse("admin:accounts_invitation_add")
        links = '<a href="{0}?organization__id__exact={2}">{3}</a> · <a href="{1}?organization={2}">{4}</a>'
        return format_html(links, everyone, invite, organization.pk, _("List"), _("Invite someone"))

    def save_model(self, request: Any, obj: Organization, form: Any, change: bool) -> None:
        if not change:
            obj.pk = organizations.create_organization(obj.slug, obj.name).pk
        elif "name" in form.changed_data:
            organizations.rename(obj, obj.name, by=request.user)
        obj.refresh_from_db()
        if "promotable" in form.changed_data:
            organizations.set_promotable(obj, form.cleaned_data["promotable"], by=request.user)

    def delete_model(self, request: HttpRequest, obj: Organization) -> None:
        erasure.delete_organization(obj)

    def people_in(self, rows: Iterable[Organization]) -> QuerySet[Person]:
        return Person.objects.filter(organization__in=[row.pk for row in rows])

    def what_goes(self, row: Organization, request: PersonRequest) -> str:
        text = _("%(name)s, with its companions, its keys, all its people and everything held about them.")
        own = _(" Your own account is among them.") if row.pk == request.user.organization_id else ""
        return f"{text % {'name': row.name}}{own}"


class RolesOfTheAsker(StaffAdmin):
    def formfield_for_choice_field(self, db_field: Any, request: Any, **kwargs: Any) -> Any:
        if db_field.name == "role":
            kwargs["choices"] = [(role.value, role.label) for role in roles_given_by(request.user)]
        return super().formfield_for_choice_field(db_field, request, **kwargs)


@admin.register(Person, site=site)
class PersonAdmin(RolesOfTheAsker, ErasingAdmin):
    """People come by invitation. Whoever could edit a login or an e-mail could take the account over."""

    list_display = ["user_id", "login", "name", "organization", "role", "is_active", "is_staff"]
    list_filter = ["organization", "role", "is_active", "is_staff"]
    list_select_related = ["organization"]
    search_fields = ["search_text"]
    search_help_text = _("Any part of a name, a login, an e-mail or a user id.")
    identity = ["user_id", "organization", "login", "name", "email", "created_at"]
    fields = [*identity, "role", "is_active", "is_staff"]

    def get_ordering(self, request: HttpRequest) -> Any:
        query = request.GET.get("q", "").strip()
        return [Case(When(user_id=query, then=0), default=1), "-pk"] if query else ["-pk"]

    def get_search_results(self, request: HttpRequest, queryset: QuerySet[Person], search_term: str) -> Any:
        return matching(queryset, search_term), False

    def has_change_permission(self, request: Any, obj: Person | None = None) -> bool:
        return obj is None or organizations.may_change(obj, by=request.user)

    def get_readonly_fields(self, request: Any, obj: Any = None) -> Any:
        return self.identity if request.user.role == Role.PLATFORM_ADMIN else [*self.identity, "is_staff"]

    def save_model(self, request: Any, obj: Person, form: Any, change: bool) -> None:
        changes = {name: form.cleaned_data[name] for name in form.changed_data}
        organizations.change_membership(obj, **changes, by=request.user)

    def delete_model(self, request: Any, obj: Person) -> None:
        people.delete_person(obj, by=request.user)

    def people_in(self, rows: Iterable[Person]) -> QuerySet[Person]:
        return Person.objects.filter(pk__in=[row.pk for row in rows])

    def what_goes(self, row: Person, request: PersonRequest) -> str:
        text = _("%(name)s, with everything held about them.")
        own = _(" This is your own account.") if row.pk == request.user.pk else ""
        return f"{text % {'name': row}}{own}"


class OrganizationFilter(admin.RelatedFieldListFilter):
    """Other links have no organization. An invitation always has one, so there is no "-" to offer."""

    include_empty_choice = False


class InvitationForm(forms.ModelForm):
    asker: Person

    def clean(self) -> dict[str, Any]:
        organization, role = self.cleaned_data.get("organization"), self.cleaned_data.get("role")
        if organization and role and role not in roles_given_by(self.asker, organization.pk):
            self.add_error("role", _("Only a platform admin can invite an admin into another organization."))
        return self.cleaned_data


@admin.register(Invitation, site=site)
class InvitationAdmin(RolesOfTheAsker):
    form = InvitationForm
    list_display = ["id", "organization", "role", "made_by", "created_at", "expires_at"]
    list_filter = [("organization", OrganizationFilter)]
    list_select_related = ["organization", "maker", "maker_key"]
    fields = ["organization", "role"]
    actions = ["withdraw"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return True

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).filter(pk__in=open_links(purpose=Link.Purpose.INVITATION))

    def get_form(self, request: Any, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        form = super().get_form(request, obj, change, **kwargs)
        form.asker = request.user
        return form

    @admin.display(description=_("made by"))
    def made_by(self, invitation: Link) -> str:
        return invitation.maker_label

    def save_model(self, request: Any, obj: Any, form: Any, change: bool) -> None:
        link, obj.path = organizations.invite(obj.organization, obj.role, by=request.user)
        obj.pk, obj.expires_at = link.pk, link.expires_at

    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: str | None = None) -> HttpResponse:
        context = {"title": _("Invitation"), "invitation": obj, "address": absolute_url(obj.path, request)}
        return TemplateResponse(request, "admin/invitation.html", site.each_context(request) | context)

    @admin.action(description=_("Withdraw the selected invitations"))
    def withdraw(self, request: Any, invitations: Iterable[Any]) -> None:
        for invitation in invitations:
            organizations.withdraw_invitation(invitation.organization_id, invitation.pk, by=request.user)
        messages.success(request, _("The invitations are withdrawn."))


@admin.register(ApiKey, site=site)
class KeyAdmin(StaffAdmin):
    """Keys are only revoked here. The name and companion of a personal key could tell of a psychologist."""

    list_display = ["prefix", "organization", "user", "label", "created_at", "last_used_at", "revoked_at"]
    list_filter = ["organization", ("revoked_at", admin.EmptyFieldListFilter)]
    list_select_related = ["organization", "person"]
    search_fields = ["prefix", "person__user_id"]
    actions = ["revoke"]

    @admin.display(description=_("name"))
    def label(self, key: ApiKey) -> str:
        return str(_("personal key")) if key.person_id else key.name

    @admin.action(description=_("Revoke the selected keys"))
    def revoke(self, request: Any, selected: QuerySet[ApiKey]) -> None:
        for key in selected.filter(revoked_at=None):
            self.log_change(request, key, str(_("Key revoked.")))
        count = keys.revoke(selected, by=request.user)
        messages.success(request, _("Keys revoked: %(count)s.") % {"count": count})
