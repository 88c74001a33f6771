"""Facts, passes and the trace: read-only, for staff who are admins too, and of their own organization."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from collective.models import Fact, Pass, TraceEntry
from collective.templatetags.collective import percent_label, summary
from companions.accounts.access_log import record_views
from memory_admin.admin.base import StaffAdmin, site


class OwnOrganizationAdmin(StaffAdmin):
    organization_path = "organization"
    list_select_related = ["person"]
    search_fields = ["person__user_id__exact"]
    search_help_text = _("A whole user id.")

    def has_view_permission(self, request: Any, obj: Any = None) -> bool:
        return request.user.is_admin

    def get_queryset(self, request: Any) -> QuerySet[Any]:
        return super().get_queryset(request).filter(**{self.organization_path: request.user.organization_id})


@admin.register(Fact, site=site)
class FactAdmin(OwnOrganizationAdmin):
    organization_path = "person__organization"
    list_display = ["id", "user", "words", "category", "status", "confidence_shown", "sessions", "last_confirmed"]
    list_filter = ["status", "category"]
    list_select_related = ["person", "memory"]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return [*self.list_display, "first_confirmed", "promoted_at", "invalidated_at", "reason"]

    def get_changelist_instance(self, request: Any) -> Any:
        listing = super().get_changelist_instance(request)
        record_views(request.user, [fact.person_id for fact in listing.result_list])
        return listing

    def get_object(self, request: Any, object_id: str, from_field: str | None = None) -> Any:
        if fact := super().get_object(request, object_id, from_field):
            record_views(request.user, [fact.person_id])
        return fact

    @admin.display(description=_("text"))
    def words(self, fact: Fact) -> str:
        return fact.text or str(_("Words erased by the person"))

    @admin.display(description=_("confidence"), ordering="confidence")
    def confidence_shown(self, fact: Fact) -> str:
        return percent_label(fact.confidence)


class EntryAdmin(OwnOrganizationAdmin):
    ordering = ["-at", "-id"]

    @admin.display(description=_("What happened"))
    def happened(self, entry: TraceEntry) -> str:
        return summary(entry)


@admin.register(TraceEntry, site=site)
class TraceAdmin(EntryAdmin):
    list_display = ["at", "event", "user", "fact_number", "happened"]
    list_filter = ["event", "at"]

    @admin.display(description=_("fact"))
    def fact_number(self, entry: TraceEntry) -> int | None:
        return entry.fact_id


@admin.register(Pass, site=site)
class PassAdmin(EntryAdmin):
    list_display = ["at", "user", "happened"]
    list_filter = ["at"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).filter(event=TraceEntry.Event.PASS_COMPLETED)
