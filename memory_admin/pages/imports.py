"""Uploading a file, following its import, and downloading everything."""

from collections.abc import Iterable, Sequence
from typing import Any
from uuid import UUID

from django import forms
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils.translation import gettext_lazy as _
from django.views.decorators.csrf import csrf_exempt, csrf_protect
from django.views.decorators.http import require_POST, require_safe

from companions.accounts.guards import PersonRequest, signed_in
from companions.accounts.models import Person
from companions.conversations.cast import open_companions
from companions.conversations.models import Companion
from companions.conversations.pending import pending_lines
from companions.conversations.readers.speakers import MOST_OFFERED
from companions.conversations.readers.upload import READERS
from companions.errors import Invalid
from memory_admin.actions.imports import mark_stories
from memory_admin.pages.posting import allow_get_or_post
from memory_admin.transfer import importing, undoing, uploads
from memory_admin.transfer.download import export_response
from memory_admin.transfer.models import Import
from memory_admin.transfer.report import FORMATS, reports_of

LISTED = 20
OPTIONS = ("fiction", "speaker", "file_user", "date_order", "encoding", "format")
TONES = {"running": "info", "done": "success", "failed": "error"}
DATE_ORDERS = [("day-first", _("Day first: 31/01")), ("month-first", _("Month first: 01/31"))]


class UploadForm(forms.Form):
    file = forms.FileField(
        label=_("File"), required=False, help_text=_("Up to 2 GB once unpacked. A zip can stay zipped.")
    )
    pasted = forms.CharField(
        label=_("Memories, one a line"),
        required=False,
        widget=forms.Textarea({"rows": 6}),
        help_text=_("In ChatGPT, they are under Settings, Personalization, Manage memories."),
    )
    companion = forms.ChoiceField(
        label=_("File it under"),
        required=False,
        help_text=_("The companion who counts as having heard it. A Memory Admin export keeps its own companions."),
    )
    fiction = forms.TypedChoiceField(
        label=_("Is it a story?"),
        required=False,
        choices=[
            ("", _("Only role-play is")),
            ("true", _("Yes: learn nothing from it")),
            ("false", _("No: it is about me")),
        ],
        coerce=lambda value: value == "true",
        empty_value=None,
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
        choices=[("", _("Detect")), *DATE_ORDERS],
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
        self.offers_psychologists = Companion.Kind.PSYCHOLOGIST in groups

    def clean(self) -> None:
        if "file" not in self.errors and bool(self.cleaned_data.get("file")) == bool(self.cleaned_data.get("pasted")):
            self.add_error("file", _("Choose a file or paste memories, one of the two."))

    def chunks(self) -> Iterable[bytes]:
        file = self.cleaned_data["file"]
        return file.chunks() if file else [self.cleaned_data["pasted"].encode()]

    def choices(self) -> uploads.Choices:
        given = self.cleaned_data
        own = {"name": given["file"].name} if given["file"] else {"format": "memories", "encoding": "utf-8"}
        return uploads.Choices(**{name: given[name] for name in OPTIONS} | own)


def _shown(jobs: Sequence[Import]) -> list[dict[str, Any]]:
    return [
        {
            **report,
            "format": FORMATS.get(job.format, job.format),
            "is_restore": job.is_restore,
            "percent": int(job.progress * 100),
            "badge": _badge(job),
        }
        for job, report in zip(jobs, reports_of(jobs), strict=True)
    ]


def _badge(job: Import) -> dict[str, Any]:
    if job.undone_at:
        return {"label": _("Undone"), "tone": ""}
    if job.question:
        return {"label": _("Needs your answer"), "tone": "warning"}
    return {"label": job.get_state_display(), "tone": TONES.get(job.state, "")}


@allow_get_or_post
@csrf_exempt
@signed_in
def imports(request: PersonRequest) -> HttpResponse:
    """Checking the form's token reads the whole file, so `_upload` does that once the file has a place."""
    if request.method != "POST":
        return _form_page(request, UploadForm(request.user))
    try:
        with uploads.place_for_upload(request.user) as place:
            return _upload(request, place)
    except Invalid as no_room:
        return _form_page(request, UploadForm(request.user), no_room.message)


@csrf_protect
def _upload(request: PersonRequest, place: UUID) -> HttpResponse:
    person = request.user
    form = UploadForm(person, request.POST, request.FILES)
    if form.is_valid():
        try:
            companion = uploads.named_companion(person, form.cleaned_data["companion"])
            job, _ticket = uploads.start(
                person, form.chunks(), companion=companion, choices=form.choices(), place=place
            )
            return redirect("import-report", job.uid)
        except Invalid as refused:
            form.add_error(refused.field if refused.field in form.fields else "file", refused.message)
    return _form_page(request, form)


def _form_page(request: PersonRequest, form: UploadForm, refusal: str = "") -> HttpResponse:
    context = {
        "form": form,
        "refusal": refusal,
        "options": [form[name] for name in OPTIONS],
        "options_open": any(form[name].value() for name in OPTIONS),
        "imports": _shown(list(request.user.imports.order_by("-pk")[:LISTED])),
    }
    return render(request, "pages/imports/index.html", context, status=422 if form.errors or refusal else 200)


@require_safe
@signed_in
def report(request: PersonRequest, job: str) -> HttpResponse:
    person = request.user
    found = importing.find_import(person, job)
    unlearnt = pending_lines(person, "to_learn") & found.lines
    to_learn = unlearnt.count() if person.memory_enabled else 0
    [shown] = _shown([found])
    added = any(shown[name] for name in ("messages", "attachments", "memories", "learnt"))
    context = {
        "import": shown,
        "to_learn": to_learn,
        "live": found.is_running or to_learn,
        "has_stories": "story" in found.notices and found.conversations.filter(fiction=True).exists(),
        "can_undo": added and not (found.is_running or found.is_restore or found.undone_at),
        "date_orders": DATE_ORDERS,
        "most_offered": MOST_OFFERED,
    }
    return render(request, "pages/imports/report.html", context)


@require_POST
@signed_in
def answer(request: PersonRequest, job: str) -> HttpResponse:
    found = importing.find_import(request.user, job)
    given = {name: request.POST.get(name, "") for name in ("speaker", "file_user", "date_order")}
    # A second click finds it running already.
    if found.question:
        uploads.answer(request.user, found, uploads.Choices(fiction=None, **given))
    return redirect("import-report", job)


@require_POST
@signed_in
def learn(request: PersonRequest, job: str) -> HttpResponse:
    mark_stories(request.user, importing.find_import(request.user, job), story=False)
    return redirect("import-report", job)


@allow_get_or_post
@signed_in
def undo(request: PersonRequest, job: str) -> HttpResponse:
    found = importing.find_import(request.user, job)
    if request.method == "POST":
        undoing.undo(request.user, found)
        return redirect("import-report", job)
    context = {
        "import": _shown([found])[0],
        "lines": found.lines.count(),
        "memories": undoing.memories_resting_on(found).count(),
    }
    return render(request, "pages/imports/undo.html", context)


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
    path("settings/imports/<str:job>/answer/", answer, name="import-answer"),
    path("settings/imports/<str:job>/learn/", learn, name="import-learn"),
    path("settings/imports/<str:job>/undo/", undo, name="import-undo"),
    path("settings/export/", export, name="export"),
]
