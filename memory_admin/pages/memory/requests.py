"""What the person asked of their memory in chat: the list, and restoring or deleting what a request was about."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from companions.accounts.guards import PersonRequest, signed_in
from companions.paging import paginate
from memory_admin.actions.requests import delete_what_was_asked, find_request, standing_requests, withdraw_request
from memory_admin.pages.panels import render_panel, way_back
from memory_admin.pages.posting import allow_get_or_post

PAGE = 30


@require_safe
@signed_in
def listing(request: PersonRequest) -> HttpResponse:
    page = paginate(standing_requests(request.user), ["-id"], cursor=request.GET.get("cursor"), limit=PAGE)
    return render(request, "pages/memory/requests.html", {"page": page})


@require_POST
@signed_in
def withdraw(request: PersonRequest, pk: int) -> HttpResponse:
    withdraw_request(request.user, find_request(request.user, pk))
    messages.success(request, _("The request is taken back."))
    return redirect(way_back(request, reverse("memory-requests")))


@allow_get_or_post
@signed_in
def delete(request: PersonRequest, pk: int) -> HttpResponse:
    asked, back = find_request(request.user, pk), way_back(request, reverse("memory-requests"))
    if request.method != "POST":
        return render_panel(request, "pages/memory/delete_asked.html", {"asked": asked}, back=back)
    delete_what_was_asked(request.user, asked)
    messages.success(request, _("Deleted. From the next message on, nobody is told it."))
    return redirect(back)
