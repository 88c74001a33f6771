"""The person's own associations: pick a companion and a word."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.views.decorators.http import require_POST

from companions.accounts.guards import PersonRequest, signed_in
from companions.accounts.models import Person
from companions.associations import declarations, drawing
from companions.associations.hearing import MAX_QUERY
from companions.associations.network import MAX_RANKED
from companions.conversations.cast import by_slug, companions_of, find_companion, last_talked_to
from companions.conversations.models import Companion
from companions.errors import Invalid
from memory_admin.actions.associations import read_associations, read_declarations, read_overview
from memory_admin.pages.posting import allow_get_or_post

OBSERVED_SHOWN, INFERRED_SHOWN, DORMANT_SHOWN = 12, 6, 30


@allow_get_or_post
@signed_in
def associations(request: PersonRequest) -> HttpResponse:
    """A POST declares a relation or a synonym."""
    person, slug = request.user, request.GET.get("companion")
    choices = _choices(person)
    companion = find_companion(person, slug) if slug else last_talked_to(person, choices)
    if companion is None:
        return render(request, "pages/associations/index.html")
    problem = ""
    if request.method == "POST":
        fields = {name: request.POST.get(name, "") for name in ("kind", "term", "other")}
        try:
            return _back_to(companion, declarations.declare(person, companion, **fields).word)
        except Invalid as error:
            problem = error.message
    context = _view_of(person, companion, request.GET.get("term", "").strip(), request.GET.get("other", "").strip())
    context |= {"choices": choices, "problem": problem, "max_length": MAX_QUERY}
    return render(request, "pages/associations/index.html", context, status=422 if problem else 200)


@require_POST
@signed_in
def retract(request: PersonRequest, slug: str, declaration: int) -> HttpResponse:
    companion = find_companion(request.user, slug)
    declarations.retract(request.user, declaration, only_from=companion)
    return _back_to(companion)


def _back_to(companion: Companion, term: str = "") -> HttpResponse:
    return redirect(reverse("associations", query={"companion": companion.slug} | ({"term": term} if term else {})))


def _choices(person: Person) -> list[Companion]:
    """Retired ones too, since their associations are still there."""
    hearers = companions_of(person).exclude(kind=Companion.Kind.PSYCHOLOGIST)
    return sorted(by_slug(hearers).values(), key=lambda one: one.name.casefold())


def _view_of(person: Person, companion: Companion, term: str, other: str) -> dict[str, Any]:
    whole = read_overview(person, companion)
    asked = term or next(iter(whole.subjects), "")
    answer = read_associations(person, companion, asked, other=other or None, limit=MAX_RANKED)
    observed = [link for link in answer.links if not link.inferred]
    shown = observed[:OBSERVED_SHOWN] + [link for link in answer.links if link.inferred][:INFERRED_SHOWN]
    return {
        "companion": companion,
        "overview": whole,
        "term": asked,
        "other": other,
        "answer": answer,
        "links": shown,
        "more": len(answer.links) > len(shown),
        "dormant": answer.dormant[:DORMANT_SHOWN],
        "spokes": drawing.spokes(shown),
        "view_box": drawing.view_box(len(shown)),
        "centre": drawing.label(answer.term or ""),
        "declarations": read_declarations(person, companion),
    }


urlpatterns = [
    path("settings/associations/", associations, name="associations"),
    path("settings/associations/<slug:slug>/<int:declaration>/delete/", retract, name="retract-association"),
]
