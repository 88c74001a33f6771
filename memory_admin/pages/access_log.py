"""The access log: all of it for an organization's admins, and for each person what is about them."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db.models import QuerySet
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.urls import path
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_safe

from companions.accounts.access_log import Action, Kind
from companions.accounts.guards import PersonRequest, admins_only, signed_in
from companions.accounts.models import AccessEntry, ApiKey, Person, Role
from companions.accounts.searching import matching
from companions.accounts.validation import MAX_ID
from companions.errors import Invalid
from memory_admin.actions import access_log

ENTRIES_A_PAGE = 50
ABOUT_NOBODY = {
    Action.INVITATION_CREATED,
    Action.INVITATION_WITHDRAWN,
    Action.SETTING_CHANGED,
    Action.COMPANION_CHANGED,
    Action.WEBHOOK_CHANGED,
}


def _day_field(label: Any) -> forms.DateField:
    limits = [MinValueValidator(date(2000, 1, 1)), MaxValueValidator(date(2198, 12, 31))]
    return forms.DateField(label=label, required=False, validators=limits, widget=forms.DateInput({"type": "date"}))


class Filters(forms.Form):
    person = forms.CharField(label=gettext_lazy("Person"), required=False, max_length=MAX_ID)
    action = forms.ChoiceField(
        label=gettext_lazy("What happened"), required=False, choices=[("", gettext_lazy("Anything")), *Action.choices]
    )
    since = _day_field(gettext_lazy("From"))
    until = _day_field(gettext_lazy("To"))

    def entries(self, organization_id: int) -> QuerySet[AccessEntry]:
        """Days are the reader's own, and both ends are included."""
        person, action, since, until = (self.cleaned_data[name] for name in self.fields)
        return access_log.entries_of(
            organization_id,
            action=action,
            people=matching(Person.objects.all(), person) if person else None,
            since=since and _start_of(since),
            before=until and _start_of(until + timedelta(days=1)),
        )


def _start_of(day: date) -> datetime:
    return datetime.combine(day, time.min, timezone.get_current_timezone())


@dataclass(frozen=True)
class Line:
    entry: AccessEntry

    @property
    def who(self) -> str:
        entry = self.entry
        if entry.actor_kind in (Kind.PERSON, Kind.STAFF):
            return _name_of(entry.actor)
        return _key_label(entry.actor_key) if entry.actor_key else entry.get_actor_kind_display()

    @property
    def from_outside(self) -> bool:
        return self.entry.actor is not None and self.entry.actor.organization_id != self.entry.organization_id

    @property
    def about(self) -> str:
        entry = self.entry
        if entry.key and not entry.key.person_id:
            return _key_label(entry.key)
        return "" if entry.action in ABOUT_NOBODY else _name_of(entry.person)

    @property
    def details(self) -> str:
        details = dict(self.entry.details)
        if self.entry.action == Action.MEMBERSHIP_CHANGED:
            if details["field"] == "role":
                return f"{Role(details['was']).label} → {Role(details['value']).label}"
            states = {"active": (_("Deactivated"), _("Active")), "staff": (_("Not staff"), _("Staff"))}
            return " → ".join(states[details["field"]][details[name]] for name in ("was", "value"))
        if self.entry.action == Action.SETTING_CHANGED:
            details = {details["setting"]: details["value"]}
        role = [str(Role(details.pop("role")).label)] if "role" in details else []
        return " · ".join([*role, *(f"{name}: {_shown(value)}" for name, value in details.items())])


def _name_of(person: Person | None) -> str:
    return str(person) if person else _("A deleted person")


def _key_label(key: ApiKey) -> str:
    return f"{Kind.KEY.label} {key} {key.name}".strip()


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return _("yes") if value else _("no")
    return (", ".join(map(str, value)) if isinstance(value, list) else str(value)) or "—"


def _listed(request: PersonRequest, entries: QuerySet[AccessEntry]) -> dict[str, Any]:
    page = access_log.latest_first(entries, cursor=request.GET.get("cursor"), limit=ENTRIES_A_PAGE)
    return {"page": page, "lines": [Line(entry) for entry in page.items]}


@require_safe
@admins_only
def whole_log(request: PersonRequest) -> HttpResponse:
    filters = Filters(request.GET, label_suffix="")
    if not filters.is_valid():
        return render(request, "pages/access_log/index.html", {"filters": filters}, status=400)
    listed = _listed(request, filters.entries(request.user.organization_id))
    return render(request, "pages/access_log/index.html", {"filters": filters, **listed})


@require_safe
@admins_only
def download(request: PersonRequest) -> HttpResponseBase:
    filters = Filters(request.GET)
    for name, problems in filters.errors.items():
        raise Invalid(name, str(problems[0]))
    return access_log.csv_response(filters.entries(request.user.organization_id))


@require_safe
@signed_in
def about_me(request: PersonRequest) -> HttpResponse:
    return render(request, "pages/access_log/own.html", _listed(request, access_log.entries_about(request.user)))


urlpatterns = [
    path("organization/access-log/", whole_log, name="access-log"),
    path("organization/access-log.csv", download, name="access-log-csv"),
    path("settings/memory/viewers/", about_me, name="memory-viewers"),
]
