"""What a companion would be told."""

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from companions.accounts.guards import PersonRequest, signed_in
from companions.accounts.validation import check_text
from companions.conversations.cast import find_companion, last_talked_to, open_companions
from companions.memories.models import MAX_MEMORY
from memory_admin.context import audience_for, build_context


@require_safe
@signed_in
def preview(request: PersonRequest) -> HttpResponse:
    """The real context for the first turn of a new conversation."""
    person, slug = request.user, request.GET.get("companion")
    choices = open_companions(person)
    companion = find_companion(person, slug) if slug else last_talked_to(person, choices)
    text = check_text("text", request.GET.get("text", ""), limit=MAX_MEMORY, required=False)
    told = build_context(audience_for(person, companion), text) if companion else None
    context = {"choices": choices, "companion": companion, "text": text, "max_length": MAX_MEMORY, "told": told}
    return render(request, "pages/memory/preview.html", context)
