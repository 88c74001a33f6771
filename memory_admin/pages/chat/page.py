"""A conversation as a whole page or, for HTMX, as the part that changed."""

import uuid
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.db.models import Prefetch
from django.http import HttpResponse
from django.shortcuts import render

from companions.accounts.guards import PersonRequest
from companions.accounts.models import Person
from companions.conversations.log import MAX_TEXT
from companions.conversations.models import Companion
from companions.conversations.psychologists import description_of
from companions.language.llm import configured
from companions.language.llm.prose import Proposal
from companions.memories.models import MAX_MEMORY, Memory
from companions.paging import paginate
from memory_admin.context import build_context
from memory_admin.pages.chat import turns
from memory_admin.pages.chat.thread import Thread, show

LINES = 50
CONVERSATIONS = 20
NOTES = 5


@dataclass(frozen=True)
class NoteForm:
    draft: Proposal | None = None
    proposed: bool = False
    notice: str = ""
    error: str = ""


def frame_of(request: PersonRequest) -> dict[str, Any]:
    cast = Prefetch("cast", Companion.objects.only("name").order_by("name", "pk"))
    recent = request.user.conversations.prefetch_related(cast)
    return {
        "conversations": paginate(recent, ["-last_at", "-id"], cursor=request.GET.get("older"), limit=CONVERSATIONS),
        "llm": configured(settings) is not None,
    }


def thread_page(
    request: PersonRequest, thread: Thread, note: NoteForm | None = None, *, part: str = "pages/chat/log.html"
) -> HttpResponse:
    page = paginate(thread.lines, ["-at", "-number"], cursor=request.GET.get("before"), limit=LINES)
    said = turns.last_said(thread)
    context = frame_of(request) | {
        "thread": thread,
        "about": description_of(thread.cast[0]) if thread.psychologist else "",
        "shown": show(thread, page.items[::-1]),
        "earlier": page.next,
        "yet_to_answer": turns.yet_to_answer(thread, said),
        "line_id": uuid.uuid4().hex,
        "longest": {"line": MAX_TEXT, "note": MAX_MEMORY},
    }
    if thread.psychologist:
        context |= {"note": note or NoteForm(), "kinds": Memory.Note.choices, "notes": latest_notes(thread.person)}
    template = part if request.htmx else "pages/chat/thread.html"
    if template != "pages/chat/notes.html" and (not context["llm"] or "told" in request.GET):
        text = said.text if said and not said.withheld else ""
        context["told"] = [(one, build_context(thread.audience(one), text).prompt) for one in thread.cast]
    return render(request, template, context)


def latest_notes(person: Person) -> list[Memory]:
    return list(person.memories.exclude(note="").order_by("-said_at").only("text", "note", "said_at", "person")[:NOTES])
