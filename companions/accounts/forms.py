from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth.forms import AuthenticationForm, BaseUserCreationForm, PasswordChangeForm, SetPasswordForm
from django.db import IntegrityError, transaction
from django.utils.text import slugify
from django.utils.translation import gettext_lazy as _

from companions.accounts.models import Link, Organization, Person
from companions.accounts.people import time_zones

LOGIN_TAKEN = _("This login is taken.")


def login_field() -> forms.CharField:
    widget = forms.TextInput({"autocomplete": "username", "autocapitalize": "none"})
    return forms.CharField(label=_("Login"), max_length=254, widget=widget, error_messages={"unique": LOGIN_TAKEN})


class SignInForm(AuthenticationForm):
    error_messages = {**AuthenticationForm.error_messages, "invalid_login": _("That login and password do not match.")}


class JoinForm(BaseUserCreationForm):
    login = login_field()
    # Filled in by the browser.
    timezone = forms.CharField(required=False, widget=forms.HiddenInput)

    class Meta:
        model = Person
        fields = ["login", "name", "email"]
        help_texts = {"email": _("Optional. Used only to reset your password.")}

    def clean_timezone(self) -> None:
        """Nobody typed it, so one that this server does not know is no reason to refuse the form."""
        if self.cleaned_data["timezone"] in time_zones():
            self.instance.timezone = self.cleaned_data["timezone"]


class SetupForm(JoinForm):
    organization_name = forms.CharField(label=_("Name of the organization"), max_length=200)
    field_order = ["organization_name"]

    def clean(self) -> dict[str, Any]:
        super().clean()
        slug = slugify(self.cleaned_data.get("organization_name", ""))[:64] or "main"
        if Organization.objects.filter(slug=slug).exists():
            self.add_error("organization_name", _("An organization with this name exists already."))
        return {**self.cleaned_data, "slug": slug}


class LocaleForm(forms.Form):
    timezone = forms.ChoiceField(
        label=_("Time zone"),
        help_text=_("Times are shown in it, and it decides what “yesterday” means."),
        choices=lambda: [(zone, zone.replace("_", " ")) for zone in time_zones()],
    )
    language = forms.ChoiceField(
        label=_("Language"),
        help_text=_("For these pages, and for reading dates such as 03/04."),
        required=False,
        choices=lambda: [("", _("Automatic")), *settings.LANGUAGES],
    )


class ForgottenPasswordForm(forms.Form):
    email = forms.EmailField(label=_("E-mail"), widget=forms.EmailInput({"autocomplete": "email", "autofocus": True}))


def _store(form: forms.BaseForm, person: Person, fields: list[str]) -> bool:
    """Writes those fields alone, since the row's counters move meanwhile. False if the login was just taken."""
    try:
        with transaction.atomic():
            person.save(update_fields=fields)
            # They were sent for a password, or to an address, that no longer holds.
            person.links.filter(purpose=Link.Purpose.PASSWORD).delete()
    except IntegrityError:
        form.add_error("login", LOGIN_TAKEN)
        return False
    return True


class DetailsForm(forms.ModelForm):
    """The login and the e-mail each lead to the account, so changing either takes the password."""

    login = login_field()
    current_password = forms.CharField(
        label=_("Your password"),
        help_text=_("Needed to change the login or the e-mail."),
        required=False,
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "current-password"}),
    )

    class Meta(JoinForm.Meta):
        pass

    def __init__(self, data: Any, *, instance: Person) -> None:
        super().__init__(data, instance=instance, auto_id="details-%s")
        if not instance.has_password:
            self.fields["login"].required = False
            del self.fields["current_password"]

    def clean_current_password(self) -> None:
        guarded = {"login", "email"}.intersection(self.changed_data)
        if guarded and not self.instance.check_password(self.cleaned_data["current_password"]):
            raise forms.ValidationError(_("That is not your password."))

    def store(self) -> bool:
        return _store(self, self.instance, ["login", "name", "email"])


class ConfirmPasswordForm(forms.Form):
    """Asks nothing of someone who has no password."""

    password = forms.CharField(
        label=_("Your password"), strip=False, widget=forms.PasswordInput({"autocomplete": "current-password"})
    )

    def __init__(self, person: Person, data: Any) -> None:
        super().__init__(data)
        self.person = person
        if not person.has_password:
            del self.fields["password"]

    def clean_password(self) -> None:
        if not self.person.check_password(self.cleaned_data["password"]):
            raise forms.ValidationError(_("That is not your password."))


class NewPasswordForm(SetPasswordForm):
    def store(self) -> bool:
        return _store(self, self.save(commit=False), ["password"])


class ChangePasswordForm(NewPasswordForm, PasswordChangeForm):
    pass


class FirstPasswordForm(NewPasswordForm):
    """For someone who came through a host app, and so has no login either."""

    login = login_field()
    field_order = ["login"]

    def clean_login(self) -> str:
        login: str = Person.normalize_username(self.cleaned_data["login"]).lower()
        self.fields["login"].run_validators(login)
        if Person.objects.filter(login=login).exists():
            raise forms.ValidationError(LOGIN_TAKEN)
        return login

    def store(self) -> bool:
        person = self.save(commit=False)
        person.login = self.cleaned_data["login"]
        return _store(self, person, ["login", "password"])


def choose_password_form(person: Person, data: Any) -> NewPasswordForm:
    """For someone who need not give an old password."""
    return (NewPasswordForm if person.login else FirstPasswordForm)(person, data)
