"""The page and its forms. With HTMX an action answers with the part that changed, and otherwise redirects."""

import uuid
from dataclasses import replace
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from companions.accounts.guards import PersonRequest, signed_in
from companions.accounts.models import Person
from companions.accounts.validation import check_id
from companions.conversations.cast import find_cast, open_companions
from companions.conversations.log import Line
from companions.conversations.models import Companion, Message
from companions.conversations.psychologists import description_of
from companions.errors import Invalid, NotFound
from companions.language.llm import Trouble, configured
from companions.language.llm.replies import whole_reply
from memory_admin.actions.stories import mark_story
from memory_admin.context import write_opener
from memory_admin.erasure import delete_messages
from memory_admin.pages.chat import turns
from memory_admin.pages.chat.page import frame_of, thread_page
from memory_admin.pages.chat.thread import Thread, find_thread, show
from memory_admin.pages.posting import with_plain_line_ends
from memory_admin.queue.llm import release_connection, report


@require_safe
@signed_in
def chat(request: PersonRequest) -> HttpResponse:
    if "c" in request.GET:
        part = "pages/chat/notes.html" if request.htmx.target == "notes" else "pages/chat/log.html"
        try:
            return thread_page(request, find_thread(request.user, request.GET), part=part)
        except NotFound as missing:
            if request.htmx:
                raise
            return _start_page(request, str(missing), status=404)
    if "with" in request.GET or "group" in request.GET:
        try:
            return redirect(Thread(request.user, uuid.uuid4().hex, _chosen_cast(request), None).url)
        except Invalid as invalid:
            return _start_page(request, invalid.message)
    return _start_page(request)


def _start_page(request: PersonRequest, error: str = "", *, status: int = 200) -> HttpResponse:
    context = {"error": error, **_choices(request.user), **frame_of(request)}
    return render(request, "pages/chat/start.html", context, status=status)


def _chosen_cast(request: PersonRequest) -> list[Companion]:
    slugs = request.GET.getlist("with")
    if "group" in request.GET and len(set(slugs)) < 2:
        raise Invalid("with", _("Choose at least two companions for a group chat."))
    return find_cast(request.user, slugs)


def _choices(person: Person) -> dict[str, Any]:
    described = [(one, description_of(one)) for one in open_companions(person)]
    return {
        "companions": [pair for pair in described if not pair[0].is_psychologist],
        "psychologists": [pair for pair in described if pair[0].is_psychologist],
    }


def _changed(request: PersonRequest) -> HttpResponse:
    thread = find_thread(request.user, request.GET)
    return thread_page(request, thread) if request.htmx else redirect(f"{thread.url}#say")


@require_POST
@signed_in
def send(request: PersonRequest) -> HttpResponse:
    """The form carries the line's id, so sending it twice stores it once. The script asks for the replies itself."""
    thread = find_thread(request.user, request.GET)
    text = with_plain_line_ends(request.POST.get("text", ""))
    if not text.strip():
        raise Invalid("text", _("This must not be empty."))
    # A form that Back brought up again may hold new words under its old id.
    line_id = uuid.uuid5(uuid.NAMESPACE_OID, f"{request.POST.get('id') or uuid.uuid4()} {text!a}").hex
    thread.add(Line(Message.Role.USER, text, id=line_id))
    if not request.htmx:
        _answer_unstreamed(request)
    return _changed(request)


@require_POST
@signed_in
def answer(request: PersonRequest) -> HttpResponse:
    _answer_unstreamed(request)
    return _changed(request)


def _answer_unstreamed(request: PersonRequest) -> None:
    thread, endpoint = find_thread(request.user, request.GET), configured(settings)
    if endpoint is None or (said := turns.last_said(thread)) is None:
        return
    for companion in turns.yet_to_answer(thread, said):
        if (turn := turns.begin_turn(thread, companion, said)) is None:
            return
        release_connection()
        try:
            turns.end_turn(thread, turn, whole_reply(endpoint, turn.messages))
        except Trouble as trouble:
            report(trouble)
            messages.error(request, turns.explain(companion, trouble))
            return


@require_POST
@signed_in
def write_first(request: PersonRequest) -> HttpResponse:
    started_at = timezone.now()
    request.user.refresh_from_db()
    thread = find_thread(request.user, request.GET)
    companion = next((one for one in thread.cast if one.slug == request.POST.get("companion")), None)
    if companion is None:
        raise NotFound(_("No such companion."))
    if not thread.lines.exists():
        line = Line(Message.Role.COMPANION, write_opener(thread.audience(companion)), companion=companion.slug)
        thread.add(line, received_at=started_at)
    return _changed(request)


@require_POST
@signed_in
def set_story(request: PersonRequest) -> HttpResponse:
    thread, story = find_thread(request.user, request.GET), request.POST.get("story") == "1"
    if thread.stored is None:
        return redirect(replace(thread, begins_as_story=story).url)
    mark_story(request.user, thread.stored, story)
    return redirect(thread.url)


@require_POST
@signed_in
def delete_line(request: PersonRequest) -> HttpResponse:
    line = find_thread(request.user, request.GET).lines.filter(client_id=check_id("line", request.POST.get("line", "")))
    if not line.exists():
        raise NotFound(_("No such message."))
    delete_messages(request.user, line)
    return _changed(request)


@require_safe
@signed_in
def remembered(request: PersonRequest) -> HttpResponse:
    """Polled while a line waits to be learnt from. Empty if the line is gone, which ends the polling."""
    thread = find_thread(request.user, request.GET)
    shown = show(thread, list(thread.lines.filter(client_id=check_id("line", request.GET.get("line", "")))))
    if shown and shown[0].learning and request.htmx:
        return HttpResponse(status=204)
    return render(request, "pages/chat/remembered.html", {"thread": thread, "one": shown[0] if shown else None})
