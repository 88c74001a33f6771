"""Notes in a chat with a psychologist: proposing one, and keeping it."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from companions.accounts.guards import PersonRequest, signed_in
from companions.conversations.models import Companion, Message
from companions.errors import Invalid
from companions.language.llm import Trouble
from companions.language.llm.prose import Proposal, propose_note
from companions.language.secrets import holds_secret
from memory_admin.actions.memories import add_note
from memory_admin.pages.chat import turns
from memory_admin.pages.chat.page import NoteForm, latest_notes, thread_page
from memory_admin.pages.chat.thread import Thread, find_thread
from memory_admin.queue.llm import model_for_request

PROPOSAL_LINES = 8


def _with_psychologist(request: PersonRequest) -> tuple[Thread, Companion]:
    thread = find_thread(request.user, request.GET)
    if thread.psychologist is None:
        raise Invalid("companion", _("Only a psychologist keeps notes."))
    return thread, thread.psychologist


@require_POST
@signed_in
def keep_note(request: PersonRequest) -> HttpResponse:
    thread, psychologist = _with_psychologist(request)
    draft = Proposal(request.POST.get("kind", ""), request.POST.get("text", ""))
    try:
        add_note(request.user, psychologist, kind=draft.kind, text=draft.text, consent="consent" in request.POST)
    except Invalid as invalid:
        return thread_page(request, thread, NoteForm(draft, error=invalid.message), part="pages/chat/notes.html")
    if request.htmx:
        return thread_page(request, thread, NoteForm(notice=_("The note is kept.")), part="pages/chat/notes.html")
    messages.success(request, _("The note is kept."))
    return redirect(thread.url)


@require_POST
@signed_in
def propose(request: PersonRequest) -> HttpResponse:
    """Fills the form in, and stores nothing. Asked `quietly`, after a reply, it answers only if it has a note."""
    thread, model = _with_psychologist(request)[0], model_for_request()
    lines = [line for line in turns.history(thread)[-PROPOSAL_LINES:] if not holds_secret(line.text)]
    note = NoteForm(notice=_("There is nothing to suggest yet. You can write a note yourself."))
    if model and lines and request.user.memory_enabled:
        said = [("Person" if line.role == Message.Role.USER else "Psychologist", line.text) for line in lines]
        try:
            if proposal := propose_note(model, said, [kept.text for kept in latest_notes(request.user)]):
                note = NoteForm(proposal, proposed=True)
        except Trouble:
            note = NoteForm(error=_("The model could not suggest a note. You can write one yourself."))
    if "quietly" in request.POST and not note.proposed:
        return HttpResponse(status=204)
    return thread_page(request, thread, note, part="pages/chat/notes.html")
