from datetime import datetime, time, tzinfo
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from companions.accounts.models import Category
from companions.conversations.models import Companion
from companions.memories.models import MAX_MEMORY, Memory
from memory_admin.pages.posting import LinesField
from memory_admin.transfer.models import Import


class MemoryForm(forms.Form):
    text = LinesField(label=_("In your words"), max_length=MAX_MEMORY, widget=forms.Textarea({"rows": 2}))
    category = forms.ChoiceField(
        label=_("Category"), required=False, choices=[("", _("Choose for me")), *Category.choices]
    )


class NewMemoryForm(MemoryForm):
    until = forms.DateField(
        label=_("True until"),
        required=False,
        help_text=_("After this day it is no longer told. Leave it empty for something that lasts."),
        widget=forms.DateInput({"type": "date"}, format="%Y-%m-%d"),
    )

    def expires_at(self, zone: tzinfo) -> datetime | None:
        last_day = self.cleaned_data["until"]
        return datetime.combine(last_day, time.max, zone) if last_day else None


class ChangeMemoryForm(NewMemoryForm):
    private = forms.BooleanField(
        label=_("Private"),
        required=False,
        help_text=_("Companions are told it as before, but it never becomes collective, so no admin's page shows it."),
    )


class FilterForm(forms.Form):
    q = forms.CharField(
        required=False,
        max_length=200,
        widget=forms.SearchInput(
            {"aria-label": _("Search memories"), "placeholder": _("Search memories"), "class": "grow"}
        ),
    )
    category = forms.ChoiceField(
        required=False,
        choices=[("", _("Any category")), *Category.choices],
        widget=forms.Select({"aria-label": _("Category")}),
    )
    heard_by = forms.ModelChoiceField(
        Companion.objects.none(),
        required=False,
        empty_label=_("Heard by anyone"),
        widget=forms.Select({"aria-label": _("Heard by")}),
    )
    show = forms.ChoiceField(
        required=False,
        choices=[("", _("Any status")), *Memory.Status.choices, ("private", _("Private")), ("notes", _("Notes"))],
        widget=forms.Select({"aria-label": _("Status")}),
    )

    def __init__(
        self, data: Any, *, hearers: QuerySet[Companion], names: dict[int, str], imports: QuerySet[Import]
    ) -> None:
        super().__init__(data, auto_id="filter-%s")
        field: Any = self.fields["heard_by"]
        field.queryset = hearers
        field.label_from_instance = lambda one: names.get(one.pk, one.name)
        self.fields["import"] = forms.ModelChoiceField(
            imports, required=False, to_field_name="uid", widget=forms.HiddenInput()
        )
