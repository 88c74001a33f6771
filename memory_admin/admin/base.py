"""The site, and what every one of its pages is held to."""

import copy
from typing import Any

from django.contrib import admin
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext_lazy as _

from companions.accounts.validation import check_text
from companions.errors import Forbidden
from companions.language.characters import UNSTORABLE

SECTIONS = {
    "accounts": _("Organizations and people"),
    "conversations": _("Companions"),
    "collective": _("Collective memory of your organization"),
    "work": _("Failed work"),
}


class StaffSite(admin.AdminSite):
    site_header = site_title = _("Memory Admin staff")
    index_title = _("Administration")

    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        """There is one sign-in page, and one limit on guesses."""
        if self.has_permission(request):
            return redirect("admin:index")
        if request.user.is_authenticated:
            raise Forbidden(str(_("This page is for the staff of this server.")))
        back = request.GET.get("next", "")
        return redirect_to_login(back if url_has_allowed_host_and_scheme(back, None) else reverse("admin:index"))

    def password_change(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return redirect("account")

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        apps = {app["app_label"]: app for app in super().get_app_list(request, app_label)}
        return [{**apps[label], "name": name} for label, name in SECTIONS.items() if label in apps]


site = StaffSite()


class StaffAdmin(admin.ModelAdmin):
    """Read-only until a page says otherwise."""

    show_facets = admin.ShowFacets.NEVER
    show_full_result_count = False
    list_per_page = 50

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        """The form carries what it showed, so `changed_data` is what was edited and not what changed meanwhile."""
        form = super().get_form(request, obj, change, **kwargs)
        form.base_fields = copy.deepcopy(form.base_fields)
        for field in form.base_fields.values():
            field.show_hidden_initial = obj is not None
        return form

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        """Django's default would show every column."""
        return self.fields or self.list_display

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        check_text("q", request.GET.get("q", ""), limit=1000, required=False)
        return super().changelist_view(request, extra_context)

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """Django would filter by any column, and `?text__contains=` would tell what the page does not show."""
        filters = [entry[0] if isinstance(entry, tuple) else entry for entry in self.list_filter]
        return lookup.split("__")[0] in filters and self._plain(lookup) and not UNSTORABLE.search(value)

    @staticmethod
    def _plain(lookup: str) -> bool:
        return lookup.partition("__")[2] in ("exact", "id__exact", "gte", "lt", "isempty", "isnull")

    @admin.display(description=_("user id"))
    def user(self, row: Any) -> str | None:
        return row.person and row.person.user_id
