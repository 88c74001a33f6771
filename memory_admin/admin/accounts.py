"""Organizations, their people, invitations and keys."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from companions.accounts import keys
from companions.accounts.guards import PersonRequest
from companions.accounts.links import open_links
from companions.accounts.models import ApiKey, Invitation, Link, Organization, Person, Role, default_promotable
from memory_admin import erasure
from memory_admin.actions import organizations
from memory_admin.actions.addresses import absolute_url
from memory_admin.admin.base import StaffAdmin, site


class ErasingAdmin(StaffAdmin):
    """Deletes through the erasure module. Django's own confirmation would list every message and memory."""

    def has_delete_permission(self, request: Any, obj: Any = None) -> bool:
        """Nobody erases someone else whom they may not change."""
        others = self.officers_in(obj) if obj else []
        return all(one.pk == request.user.pk or organizations.may_change(one, by=request.user) for one in others)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        for row in queryset.order_by("pk"):
            self.delete_model(request, row)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        refused = {self.opts.verbose_name for row in objs if not self.has_delete_permission(request, row)}
        return [self.what_goes(row, request) for row in objs], {self.opts.verbose_name_plural: len(objs)}, refused, []

    def officers_in(self, row: Any) -> Iterable[Person]:
        """At least those who would go with it and might outrank the asker."""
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
        people, invite = reverse("admin:accounts_person_changelist"), reverse("admin:accounts_invitation_add")
        links = '<a href="{0}?organization__id__exact={2}">{3}</a> · <a href="{1}?organization={2}">{4}</a>'
        return format_html(links, people, invite, organization.pk, _("List"), _("Invite someone"))

    def save_model(self, request: HttpRequest, obj: Organization, form: Any, change: bool) -> None:
        if change:
            obj.save(update_fields=["name"])
        else:
            obj.pk = organizations.create_organization(obj.slug, obj.name).pk
        obj.refresh_from_db()
        organizations.set_promotable(obj, form.cleaned_data["promotable"])

    def delete_model(self, request: HttpRequest, obj: Organization) -> None:
        erasure.delete_organization(obj)

    def officers_in(self, row: Organization) -> Iterable[Person]:
        return row.people.exclude(role=Role.MEMBER, is_staff=False)

    def what_goes(self, row: Organization, request: PersonRequest) -> str:
        text = _("%(name)s, with its companions, its keys, all its people and everything held about them.")
        own = _(" Your own account is among them.") if row.pk == request.user.organization_id else ""
        return f"{text % {'name': row.name}}{own}"


class RolesOfTheAsker(StaffAdmin):
    def formfield_for_choice_field(self, db_field: Any, request: Any, **kwargs: Any) -> Any:
        if db_field.name == "role":
            kwargs["choices"] = [(role.value, role.label) for role in organizations.roles_given_by(request.user)]
        return super().formfield_for_choice_field(db_field, request, **kwargs)


@admin.register(Person, site=site)
class PersonAdmin(RolesOfTheAsker, ErasingAdmin):
    """People come by invitation. Whoever could edit a login or an e-mail could take the account over."""

    list_display = ["user_id", "login", "name", "organization", "role", "is_active", "is_staff"]
    list_filter = ["organization", "role", "is_active", "is_staff"]
    list_select_related = ["organization"]
    search_fields = ["user_id", "login", "name"]
    ordering = ["-pk"]
    identity = ["user_id", "organization", "login", "name", "email", "created_at"]
    fields = [*identity, "role", "is_active", "is_staff"]

    def has_change_permission(self, request: Any, obj: Person | None = None) -> bool:
        return obj is None or organizations.may_change(obj, by=request.user)

    def get_readonly_fields(self, request: Any, obj: Any = None) -> Any:
        return self.identity if request.user.role == Role.PLATFORM_ADMIN else [*self.identity, "is_staff"]

    def save_model(self, request: Any, obj: Person, form: Any, change: bool) -> None:
        # The form has changed `obj` already, and the rule is about who they were.
        changes = {name: form.cleaned_data[name] for name in form.changed_data}
        organizations.change_membership(Person.objects.get(pk=obj.pk), **changes, by=request.user)

    def delete_model(self, request: HttpRequest, obj: Person) -> None:
        erasure.delete_person(obj)

    def officers_in(self, row: Person) -> Iterable[Person]:
        return [row]

    def what_goes(self, row: Person, request: PersonRequest) -> str:
        text = _("%(name)s, with everything held about them.")
        own = _(" This is your own account.") if row.pk == request.user.pk else ""
        return f"{text % {'name': row.user_id}}{own}"


@admin.register(Invitation, site=site)
class InvitationAdmin(RolesOfTheAsker):
    list_display = ["id", "organization", "role", "created_at", "expires_at"]
    list_filter = ["organization"]
    list_select_related = ["organization"]
    fields = ["organization", "role"]
    actions = ["withdraw"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return True

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).filter(pk__in=open_links().filter(purpose=Link.Purpose.INVITATION))

    def save_model(self, request: Any, obj: Any, form: Any, change: bool) -> None:
        link, obj.path = organizations.invite(obj.organization, obj.role, by=request.user)
        obj.pk, obj.expires_at = link.pk, link.expires_at

    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: str | None = None) -> HttpResponse:
        context = {"title": _("Invitation"), "invitation": obj, "address": absolute_url(obj.path, request)}
        return TemplateResponse(request, "admin/invitation.html", site.each_context(request) | context)

    @admin.action(description=_("Withdraw the selected invitations"))
    def withdraw(self, request: HttpRequest, invitations: Iterable[Any]) -> None:
        for invitation in invitations:
            organizations.withdraw_invitation(invitation.organization_id, invitation.pk)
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
    def revoke(self, request: HttpRequest, selected: QuerySet[ApiKey]) -> None:
        for key in selected.filter(revoked_at=None):
            self.log_change(request, key, str(_("Key revoked.")))
        messages.success(request, _("Keys revoked: %(count)s.") % {"count": keys.revoke(selected)})
