"""One conversation in History, and deleting it or its lines. Both go by primary key: a client's id can be anything."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from companions.accounts.guards import PersonRequest, signed_in
from companions.accounts.validation import check_choice
from companions.conversations.log import MAX_TEXT
from companions.conversations.models import Conversation
from companions.conversations.search.searching import MAX_QUERY
from memory_admin import erasure
from memory_admin.actions.stories import mark_story
from memory_admin.pages.history.lines import show_line
from memory_admin.pages.panels import render_panel, way_back
from memory_admin.pages.posting import allow_get_or_post

PAGE = 50
# Only the line that was asked for is shown whole beyond this, so that a page of documents stays small.
LONG = 4000


@require_safe
@signed_in
def conversation(request: PersonRequest, pk: int) -> HttpResponse:
    """Paged by number and not by cursor: a reader lands in the middle, and goes both ways from there."""
    thread = get_object_or_404(request.user.conversations.prefetch_related("cast"), pk=pk)
    paginator = Paginator(thread.messages.order_by("at", "number"), PAGE)
    page = paginator.get_page(request.GET.get("page"))
    words, chosen = request.GET.get("words", "")[:MAX_QUERY], request.GET.get("line")
    context = {
        "conversation": thread,
        "has_story": _has_story(thread),
        "page": page,
        "numbers": list(paginator.get_elided_page_range(page.number, on_each_side=2, on_ends=1)),
        "lines": [show_line(one, size=MAX_TEXT if str(one.pk) == chosen else LONG, words=words) for one in page],
        "chosen": chosen,
        "words": words,
    }
    return render(request, "pages/history/conversation.html", context)


@require_safe
@signed_in
def line(request: PersonRequest, pk: int) -> HttpResponse:
    """A line's lasting address, which leads to the page of its conversation that holds it now."""
    found = get_object_or_404(request.user.messages.select_related("conversation").defer("text"), pk=pk)
    earlier = found.conversation.messages.filter(Q(at__lt=found.at) | Q(at=found.at, number__lt=found.number))
    query = {"page": earlier.count() // PAGE + 1, "line": pk} | (
        {"words": request.GET["words"][:MAX_QUERY]} if request.GET.get("words") else {}
    )
    return redirect(reverse("history-conversation", args=[found.conversation_id], query=query, fragment=f"line-{pk}"))


@allow_get_or_post
@signed_in
def delete_line(request: PersonRequest, pk: int) -> HttpResponse:
    person = request.user
    found = get_object_or_404(person.messages, pk=pk)
    back = way_back(request, reverse("history-conversation", args=[found.conversation_id]))
    if request.method != "POST":
        context = {"line": found, "memories": found.observations.values("memory").distinct().count()}
        return render_panel(request, "pages/history/delete_line.html", context, back=back)
    erasure.delete_message(person, found)
    messages.success(request, _("Line deleted."))
    return redirect(back)


@allow_get_or_post
@signed_in
def delete_conversation(request: PersonRequest, pk: int) -> HttpResponse:
    person = request.user
    thread = get_object_or_404(person.conversations, pk=pk)
    if request.method != "POST":
        learnt = person.observations.filter(message__conversation=thread).values("memory").distinct()
        context = {"conversation": thread, "lines": thread.messages.count(), "memories": learnt.count()}
        back = way_back(request, reverse("history-conversation", args=[pk]))
        return render_panel(request, "pages/history/delete_conversation.html", context, back=back)
    erasure.delete_conversation(person, thread)
    messages.success(request, _("Conversation deleted."))
    return redirect(way_back(request, reverse("history")))


@allow_get_or_post
@signed_in
def story(request: PersonRequest, pk: int) -> HttpResponse:
    """The form names the state that it wants, so a second click cannot undo it."""
    thread = get_object_or_404(request.user.conversations, pk=pk)
    back = way_back(request, reverse("history-conversation", args=[pk]))
    if request.method != "POST":
        return render_panel(
            request, "pages/history/story.html", {"conversation": thread, "has_story": _has_story(thread)}, back=back
        )
    mark_story(request.user, thread, check_choice("story", request.POST.get("story", ""), ("yes", "no")) == "yes")
    return redirect(back)


def _has_story(thread: Conversation) -> bool:
    return thread.fiction or thread.sessions.filter(fiction=True).exists()
