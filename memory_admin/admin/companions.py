"""The organizations' companions. People's own are theirs alone."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from companions.conversations.cast import MAX_PERSONA, organization_companions
from companions.conversations.models import Companion
from memory_admin.actions.companions import put_companion
from memory_admin.actions.organizations import set_retired
from memory_admin.admin.base import StaffAdmin, site


class CompanionForm(forms.ModelForm):
    persona = forms.CharField(label=_("Persona"), max_length=MAX_PERSONA, required=False, widget=forms.Textarea)

    class Meta:
        help_texts = {
            "kind": _("A companion's kind never changes."),
            "retired": _("A retired companion takes no new lines. What it heard still counts as evidence."),
        }

    def clean(self) -> dict[str, Any]:
        organization, slug = self.cleaned_data.get("organization"), self.cleaned_data.get("slug")
        if organization and organization_companions(organization.pk).filter(slug=slug).exists():
            self.add_error("slug", _("One of the organization's companions has this slug."))
        return self.cleaned_data


@admin.register(Companion, site=site)
class CompanionAdmin(StaffAdmin):
    """Never deleted, since people's conversations and evidence would go with them."""

    form = CompanionForm
    list_display = ["name", "slug", "kind", "organization", "retired"]
    list_filter = ["organization", "kind", "retired"]
    list_select_related = ["organization"]
    search_fields = ["name", "slug"]
    ordering = ["organization", "kind", "name"]
    fields = ["organization", "slug", "kind", "name", "persona", "retired"]
    actions = ["retire"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return True

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return True

    def get_queryset(self, request: HttpRequest) -> QuerySet[Companion]:
        return super().get_queryset(request).filter(owner=None)

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return ["organization", "slug", "kind"] if obj else []

    def save_model(self, request: Any, obj: Companion, form: Any, change: bool) -> None:
        now = Companion.objects.get(pk=obj.pk) if change else obj
        edited = {name: getattr(obj, name) for name in ("name", "persona") if name in form.changed_data}
        details = {"name": now.name, "kind": now.kind, **edited}
        obj.pk = put_companion(obj.organization_id, obj.slug, by=request.user, **details).pk
        if "retired" in form.changed_data:
            set_retired(obj.organization_id, obj.slug, retired=obj.retired, by=request.user)

    @admin.action(description=_("Retire the selected companions"))
    def retire(self, request: Any, selected: QuerySet[Companion]) -> None:
        retired = [set_retired(one.organization_id, one.slug, retired=True, by=request.user) for one in selected]
        messages.success(request, _("Companions retired: %(count)s. Their evidence is kept.") % {"count": len(retired)})
