"""The person's topics, to pin or to mark done."""

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from companions.accounts.guards import PersonRequest, signed_in
from companions.accounts.validation import check_choice
from companions.conversations.topics import mark_topic
from companions.paging import paginate
from memory_admin.pages.panels import way_back

TOPICS = 50
TOPIC_ORDER = ["-pinned", "-at", "-id"]
TOPIC_MARKS = {"pin": {"pinned": True}, "unpin": {"pinned": False}, "done": {"done": True}, "reopen": {"done": False}}


@require_safe
@signed_in
def topics(request: PersonRequest) -> HttpResponse:
    page = paginate(request.user.topics.all(), TOPIC_ORDER, cursor=request.GET.get("cursor"), limit=TOPICS)
    return render(request, "pages/history/topics.html", {"page": page})


@require_POST
@signed_in
def mark(request: PersonRequest, topic: int) -> HttpResponse:
    change = TOPIC_MARKS[check_choice("mark", request.POST.get("mark", ""), TOPIC_MARKS)]
    mark_topic(request.user, topic, **change)
    return redirect(way_back(request, reverse("history")))
