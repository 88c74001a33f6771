"""Uploading a file, following its import, and downloading everything."""

from typing import Any

from django import forms
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST, require_safe

from companions.accounts.guards import PersonRequest, signed_in
from companions.accounts.models import Person
from companions.conversations.cast import open_companions
from companions.conversations.models import Companion
from companions.conversations.pending import pending_lines
from companions.conversations.readers.upload import READERS
from companions.errors import Invalid
from memory_admin.pages.posting import allow_get_or_post
from memory_admin.transfer import importing
from memory_admin.transfer.download import export_response
from memory_admin.transfer.models import Import
from memory_admin.transfer.report import FORMATS, report_of

LISTED = 20
OPTIONS = ("speaker", "file_user", "date_order", "encoding", "format")


class UploadForm(forms.Form):
    file = forms.FileField(label=_("File"), help_text=_("Up to 2 GB once unpacked. A zip can stay zipped."))
    companion = forms.ChoiceField(
        label=_("File it under"),
        required=False,
        help_text=_("The companion who counts as having heard it. A Memory Admin export keeps its own companions."),
    )
    speaker = forms.CharField(
        label=_("Your name in the file"), required=False, help_text=_("“speaker”: for a file whose speakers are names.")
    )
    file_user = forms.CharField(
        label=_("Your mem0 user id"), required=False, help_text=_("“file_user”: for a mem0 file with several users.")
    )
    date_order = forms.ChoiceField(
        label=_("Order of dates"),
        required=False,
        choices=[("", _("Detect")), ("day-first", _("Day first: 31/01")), ("month-first", _("Month first: 01/31"))],
        help_text=_("“date_order”: for a file in which every date could be read either way."),
    )
    encoding = forms.CharField(
        label=_("Encoding"), required=False, help_text=_("“encoding”: for an older one, such as cp1251 or shift_jis.")
    )
    format = forms.ChoiceField(
        label=_("Format"), required=False, choices=[("", _("Detect")), *((name, FORMATS[name]) for name in READERS)]
    )

    def __init__(self, person: Person, data: Any = None, files: Any = None) -> None:
        super().__init__(data, files, label_suffix="")
        groups: dict[str, list[tuple[str, str]]] = {}
        for one in open_companions(person):
            groups.setdefault(one.kind, []).append((one.slug, one.name))
        # Companions first: filed under a psychologist by accident, a history would yield no memories.
        listed = [(label, groups[kind]) for kind, label in Companion.Kind.choices if kind in groups]
        unset = [] if Companion.Kind.COMPANION in groups else [("", _("Choose"))]
        self.fields["companion"].choices = [*unset, *listed]  # type: ignore[attr-defined]


def _shown(job: Import) -> dict[str, Any]:
    return {
        **report_of(job),
        "format": FORMATS.get(job.format, job.format),
        "state_label": job.get_state_display(),
        "percent": int(job.progress * 100),
        "tone": {"running": "info", "done": "success", "failed": "error"}.get(job.state, ""),
    }


@allow_get_or_post
@signed_in
def imports(request: PersonRequest) -> HttpResponse:
    person = request.user
    form = UploadForm(person, request.POST, request.FILES) if request.method == "POST" else UploadForm(person)
    if form.is_valid():
        given = form.cleaned_data
        try:
            job, _ticket = importing.start(
                person,
                given["file"].chunks(),
                companion=importing.named_companion(person, given["companion"]),
                choices=importing.Choices(name=given["file"].name, **{name: given[name] for name in OPTIONS}),
            )
            return redirect("import-report", job.uid)
        except Invalid as refused:
            form.add_error(refused.field if refused.field in form.fields else "file", refused.message)
    context = {
        "form": form,
        "main_fields": [form["file"], form["companion"]],
        "options": [form[name] for name in OPTIONS],
        "options_open": any(form[name].value() for name in OPTIONS),
        "imports": [_shown(job) for job in person.imports.order_by("-pk")[:LISTED]],
    }
    return render(request, "pages/imports/index.html", context, status=422 if form.errors else 200)


@require_safe
@signed_in
def report(request: PersonRequest, job: str) -> HttpResponse:
    person = request.user
    found = importing.find_import(person, job)
    unlearnt = pending_lines(person, "to_learn").filter(imported=True, received_at=found.created_at)
    to_learn = unlearnt.count() if person.memory_enabled else 0
    context = {"import": _shown(found), "to_learn": to_learn, "live": found.is_running or to_learn}
    return render(request, "pages/imports/report.html", context)


@require_POST
@signed_in
def cancel(request: PersonRequest, job: str) -> HttpResponse:
    importing.cancel(request.user, importing.find_import(request.user, job))
    return redirect("import-report", job)


@require_safe
@signed_in
def export(request: PersonRequest) -> StreamingHttpResponse:
    return export_response(request.user)


urlpatterns = [
    path("settings/imports/", imports, name="imports"),
    path("settings/imports/<str:job>/", report, name="import-report"),
    path("settings/imports/<str:job>/cancel/", cancel, name="import-cancel"),
    path("settings/export/", export, name="export"),
]
