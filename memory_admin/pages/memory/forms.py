from typing import Any

from django import forms
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from companions.accounts.models import Category
from companions.conversations.models import Companion
from companions.memories.models import MAX_MEMORY, Memory
from memory_admin.pages.posting import LinesField


class MemoryForm(forms.Form):
    text = LinesField(label=_("In your words"), max_length=MAX_MEMORY, widget=forms.Textarea({"rows": 2}))
    category = forms.ChoiceField(
        label=_("Category"), required=False, choices=[("", _("Choose for me")), *Category.choices]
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
        choices=[("", _("Any status")), *Memory.Status.choices, ("notes", _("Notes"))],
        widget=forms.Select({"aria-label": _("Status")}),
    )

    def __init__(self, data: Any, *, hearers: QuerySet[Companion]) -> None:
        super().__init__(data, auto_id="filter-%s")
        field: Any = self.fields["heard_by"]
        field.queryset = hearers
