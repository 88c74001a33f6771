"""The steps that open under a memory: its sources, correcting it, deleting it, and deleting them all."""

from datetime import timedelta
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from companions.accounts.guards import PersonRequest, signed_in
from companions.accounts.models import Person
from companions.accounts.validation import check_time
from companions.conversations.cast import distinct_names
from companions.errors import Invalid
from companions.memories.models import Memory
from companions.paging import paginate
from memory_admin import erasure
from memory_admin.actions.corrections import correct_memory
from memory_admin.actions.memories import find_memory, mark_still_true, set_expiry, set_private
from memory_admin.pages.memory.forms import ChangeMemoryForm
from memory_admin.pages.panels import render_panel, way_back
from memory_admin.pages.posting import allow_get_or_post, posted

SOURCES = 10


def _back(request: PersonRequest) -> str:
    return way_back(request, reverse("memory"))


@require_safe
@signed_in
def sources(request: PersonRequest, uid: UUID) -> HttpResponse:
    memory = find_memory(request.user, str(uid))
    heard = memory.observations.select_related("message")
    page = paginate(heard, ["-said_at", "-id"], cursor=request.GET.get("cursor"), limit=SOURCES)
    names = distinct_names(request.user)
    context = {
        "memory": memory,
        "page": page,
        "sources": [(one, names.get(one.companion_id or 0)) for one in page.items],
    }
    return render_panel(request, "pages/memory/sources.html", context, back=_back(request))


@allow_get_or_post
@signed_in
def correct(request: PersonRequest, uid: UUID) -> HttpResponse:
    memory = find_memory(request.user, str(uid))
    person = request.user
    initial: dict[str, object] = {"text": memory.text, "category": memory.category, "private": memory.private}
    if memory.expires_at:
        initial["until"] = (memory.expires_at - timedelta(microseconds=1)).astimezone(person.zone).date()
    form = ChangeMemoryForm(posted(request), initial=initial, auto_id=f"correct-{memory.pk}-%s")
    for name in ("category", "private") if memory.note else ():
        del form.fields[name]
    if form.is_valid():
        try:
            _save_changes(person, memory, form)
        except Invalid as error:
            form.add_error("until" if error.field == "expires_at" else "text", error.message)
        else:
            if form.has_changed():
                messages.success(request, _("Memory corrected."))
            return redirect(_back(request))
    return render_panel(request, "pages/memory/correct.html", {"memory": memory, "form": form}, back=_back(request))


def _save_changes(person: Person, memory: Memory, form: ChangeMemoryForm) -> None:
    expires_at = form.expires_at(person.zone)
    if expires_at and "until" in form.changed_data:
        check_time("expires_at", expires_at)
    # New words give up the memory's evidence, which saving it unchanged must not cost.
    text = form.cleaned_data["text"] if "text" in form.changed_data else memory.text
    memory = correct_memory(person, memory, text, category=form.cleaned_data.get("category"))
    if "private" in form.changed_data:
        set_private(person, memory, form.cleaned_data["private"])
    if "until" in form.changed_data:
        set_expiry(person, memory, expires_at)


@require_POST
@signed_in
def still_true(request: PersonRequest, uid: UUID) -> HttpResponse:
    mark_still_true(request.user, find_memory(request.user, str(uid)))
    messages.success(request, _("Marked as still true. Companions are told it again."))
    return redirect(_back(request))


@allow_get_or_post
@signed_in
def delete(request: PersonRequest, uid: UUID) -> HttpResponse:
    person = request.user
    memory = find_memory(person, str(uid))
    if request.method != "POST":
        return render_panel(request, "pages/memory/delete.html", {"memory": memory}, back=_back(request))
    erasure.delete_memory(person, memory)
    messages.success(request, _("Memory deleted. From the next message on, nobody is told it."))
    return redirect(_back(request))


@allow_get_or_post
@signed_in
def delete_all(request: PersonRequest) -> HttpResponse:
    if request.method != "POST":
        context = {"total": request.user.memories.count()}
        return render_panel(request, "pages/memory/delete_all.html", context, back=reverse("memory"))
    erasure.delete_all_memories(request.user)
    messages.success(request, _("All your memories are deleted."))
    return redirect("memory")
