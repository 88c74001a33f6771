"""What the screen shows is a function of its URL. This reads the URL, and writes the next one."""

from dataclasses import dataclass, fields, replace
from datetime import date
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.http import QueryDict
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from collective.models import TraceEntry
from collective.screen.people import DEFAULT_SORT, ORDERS
from companions.accounts.validation import EARLIEST, LATEST, MAX_ID

# A position in a list means nothing once the list is another one.
RESETS = {
    "q": ["people_after"],
    "sort": ["people_after"],
    "failing": ["people_after"],
    "user": ["version", "facts_page", "history_page", "trace_after"],
    "event": ["trace_after"],
    "since": ["trace_after"],
    "until": ["trace_after"],
}


@dataclass(frozen=True)
class State:
    q: str = ""
    failing: bool = False
    sort: str = DEFAULT_SORT
    people_after: str = ""
    user: str = ""
    version: int | None = None
    facts_page: int | None = None
    history_page: int | None = None
    event: str = ""
    since: date | None = None
    until: date | None = None
    trace_after: str = ""

    def changed(self, **changes: Any) -> "State":
        """An empty value puts a field back to its default."""
        resets = {stale: None for name in changes for stale in RESETS.get(name, [])}
        return replace(self, **{name: value or getattr(State, name) for name, value in (resets | changes).items()})

    @property
    def parameters(self) -> dict[str, str]:
        return {f.name: str(getattr(self, f.name)) for f in fields(self) if getattr(self, f.name) != f.default}

    def url(self, name: str = "collective") -> str:
        return f"{reverse(name)}?{urlencode(self.parameters)}".rstrip("?")

    @property
    def filters_trace(self) -> bool:
        return bool(self.event or self.since or self.until)


def _day(label: Any) -> forms.DateField:
    bounds = [MinValueValidator(EARLIEST.date()), MaxValueValidator(LATEST.date())]
    return forms.DateField(label=label, input_formats=["%Y-%m-%d"], validators=bounds)


class StateForm(forms.Form):
    q = forms.CharField(label=_("Search"), max_length=MAX_ID)
    failing = forms.BooleanField()
    sort = forms.ChoiceField(label=_("Sort order"), choices=[(order, order) for order in ORDERS])
    people_after = forms.CharField(label=_("Page"), max_length=5000)
    user = forms.CharField(label=_("User id"), max_length=MAX_ID, strip=False)
    version = forms.IntegerField(label=_("Version"), min_value=1, max_value=10**9)
    facts_page = forms.IntegerField(label=_("Page"), min_value=1)
    history_page = forms.IntegerField(label=_("Page"), min_value=1)
    event = forms.ChoiceField(label=_("Event"), choices=TraceEntry.Event.choices)
    since = _day(_("First day"))
    until = _day(_("Last day"))
    trace_after = forms.CharField(label=_("Page"), max_length=5000)

    def __init__(self, data: QueryDict) -> None:
        super().__init__(data)
        for field in self.fields.values():
            field.required = False


def read_state(query: QueryDict) -> tuple[State, list[str]]:
    """The state without the values that are wrong, and a message for each of those."""
    form = StateForm(query)
    problems = [f"{form[name].label}: {errors[0]}" for name, errors in form.errors.items()]
    return State(**{name: value for name, value in form.cleaned_data.items() if value}), problems
