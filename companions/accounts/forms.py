from typing import Any

from django import forms
from django.contrib.auth.forms import AuthenticationForm, BaseUserCreationForm
from django.utils.text import slugify
from django.utils.translation import gettext_lazy as _

from companions.accounts.models import Organization, Person


class SignInForm(AuthenticationForm):
    error_messages = {**AuthenticationForm.error_messages, "invalid_login": _("That login and password do not match.")}


class JoinForm(BaseUserCreationForm):
    login = forms.CharField(
        label=_("Login"), max_length=254, widget=forms.TextInput({"autocomplete": "username", "autocapitalize": "none"})
    )

    class Meta:
        model = Person
        fields = ["login", "name", "email"]
        help_texts = {"email": _("Optional. Used only to reset your password.")}


class SetupForm(JoinForm):
    organization_name = forms.CharField(label=_("Name of the organization"), max_length=200)
    field_order = ["organization_name"]

    def clean(self) -> dict[str, Any]:
        super().clean()
        slug = slugify(self.cleaned_data.get("organization_name", ""))[:64] or "main"
        if Organization.objects.filter(slug=slug).exists():
            self.add_error("organization_name", _("An organization with this name exists already."))
        return {**self.cleaned_data, "slug": slug}
