"""The addresses, and mem0's shape of replies and errors."""

import ast
import json
import uuid
from collections.abc import Callable
from typing import Any

from django.core import signing
from django.http import HttpRequest, HttpResponse
from django.urls import path, re_path
from django.views.decorators.csrf import csrf_exempt
from pydantic_core import to_json

from companions.errors import Invalid, NotFound, Refusal
from memory_admin import erasure
from memory_admin.actions.access import Caller
from memory_admin.actions.addresses import absolute_url
from memory_admin.doors.common import EXPECTED, authenticate, failure_of, json_body
from memory_admin.doors.mem0 import bodies, reading, writing
from memory_admin.doors.mem0.filters import IDS, Filter, Shown, read_filters, read_ids

MAX_QUERY_FILTER = 4000
EVENTS = "memory_admin.doors.mem0.events"


class Unsupported(Refusal):
    status = 405


def route(**handlers: Callable[..., Any]) -> Callable[..., HttpResponse]:
    @csrf_exempt
    def view(request: HttpRequest, **arguments: str) -> HttpResponse:
        try:
            caller = authenticate(request.headers.get("Authorization", ""))
            handler = handlers.get(request.method or "")
            if handler is None:
                error = Unsupported if handlers else NotFound
                raise error("This server has add, search, get_all, get, update, delete, delete_all and history.")
            return HttpResponse(to_json(handler(request, caller, **arguments)), "application/json")
        except EXPECTED as error:
            failure = failure_of(error)
            status = 400 if failure.status == 422 else failure.status
            detail = json.dumps({"detail": failure.message})
            return HttpResponse(detail, "application/json", status, headers=failure.headers)

    return view


def ping(request: HttpRequest, caller: Caller) -> dict[str, Any]:
    """With no `user_email`, which the client would send to its makers."""
    return {"status": "ok", "org_id": str(caller.key.organization_id), "project_id": "default"}


def add(request: HttpRequest, caller: Caller) -> dict[str, Any]:
    results = writing.add(caller, bodies.read(bodies.Add, json_body(request)))
    return {"status": "SUCCEEDED", "event_id": signing.Signer(salt=EVENTS).sign(uuid.uuid4().hex), "results": results}


def event(request: HttpRequest, caller: Caller, event_id: str) -> dict[str, Any]:
    """An id is given only once the work is done, so its signature is all the record that it needs."""
    try:
        signing.Signer(salt=EVENTS).unsign(event_id)
    except signing.BadSignature:
        raise NotFound("No such event.") from None
    return {"id": event_id, "event_type": "ADD", "status": "SUCCEEDED"}


def _only(fields: list[str] | None, memories: list[Shown]) -> list[Shown]:
    return [{name: one[name] for name in one if not fields or name in ("id", *fields)} for one in memories]


def search(request: HttpRequest, caller: Caller) -> dict[str, Any]:
    body = bodies.read(bodies.Search, json_body(request))
    scope = read_filters(body.conditions())
    shelf = reading.shelf_for(caller, scope)
    found = reading.search(shelf, scope, body.query, top_k=body.top_k, threshold=body.threshold) if shelf else []
    return {"results": _only(body.fields, found)}


def get_all(request: HttpRequest, caller: Caller) -> dict[str, Any]:
    body = bodies.read(bodies.Listing, json_body(request) | request.GET.dict())
    scope, page, size = read_filters(body.conditions()), body.page, body.page_size
    shelf = reading.shelf_for(caller, scope)
    count, found = reading.page_of(shelf, scope, start=(page - 1) * size, size=size) if shelf else (0, [])

    def link(number: int) -> str:
        return absolute_url(f"{request.path}?page={number}&page_size={size}", request)

    return {
        "count": count,
        "next": link(page + 1) if page * size < count else None,
        "previous": link(page - 1) if page > 1 else None,
        "results": _only(body.fields, found),
    }


def get(request: HttpRequest, caller: Caller, memory_id: str) -> Shown:
    shelf, memory = reading.find(caller, memory_id)
    return reading.shown(shelf.person, memory)


def history(request: HttpRequest, caller: Caller, memory_id: str) -> list[dict[str, Any]]:
    shelf, memory = reading.find(caller, memory_id)
    return reading.history(shelf.person, memory)


def update(request: HttpRequest, caller: Caller, memory_id: str) -> Shown:
    body = bodies.read(bodies.Update, json_body(request))
    shelf, memory = reading.find(caller, memory_id)
    person = caller.owner(shelf.person.user_id)
    writing.update(person, memory, body)
    person.refresh_from_db()
    [updated] = reading.Shelf(person, None).load([person.memories.get(uid=memory.uid).pk])
    return reading.shown(person, updated)


def delete(request: HttpRequest, caller: Caller, memory_id: str) -> dict[str, str]:
    """`delete_linked` takes with it the memories that it replaced, which only their owner can see."""
    shelf, memory = reading.find(caller, memory_id)
    person, doomed = shelf.person, {memory.pk}
    if request.GET.get("delete_linked", "").lower() == "true":
        caller.owner(person.user_id)
        while older := set(person.memories.filter(replaced_by__in=doomed).values_list("pk", flat=True)) - doomed:
            doomed |= older
    erasure.delete_memories(person, person.memories.filter(pk__in=doomed))
    return {"message": "Memory deleted successfully!"}


def delete_all(request: HttpRequest, caller: Caller) -> dict[str, str]:
    given = [(name, value) for name, values in request.GET.lists() for value in values]
    ids = read_ids(
        [
            _written_filter(value) if name == "filters" else {name: value}
            for name, value in given
            if name not in bodies.Body.model_fields
        ]
    )
    if not ids:
        raise Invalid("filters", f"Say what to delete, with one or more of {', '.join(IDS)}.")
    shelf = reading.shelf_for(caller, Filter(ids))
    deleted, kept = writing.delete_all(caller, shelf.person, ids) if shelf else (0, 0)
    note = f" Kept, as they were also heard outside this scope: {kept}." if kept and not caller.bound else ""
    return {"message": f"Memories deleted: {deleted}.{note}"}


def _written_filter(text: str) -> Any:
    """The client writes it in Python's notation."""
    for read in (json.loads, ast.literal_eval) if len(text) <= MAX_QUERY_FILTER else ():
        try:
            return read(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
    raise Invalid("filters", "This cannot be read as a filter.")


urlpatterns = [
    path("v1/ping/", route(GET=ping)),
    path("v3/memories/add/", route(POST=add)),
    path("v3/memories/search/", route(POST=search)),
    path("v3/memories/", route(POST=get_all)),
    path("v1/memories/", route(DELETE=delete_all)),
    path("v1/memories/<str:memory_id>/", route(GET=get, PUT=update, DELETE=delete)),
    path("v1/memories/<str:memory_id>/history/", route(GET=history)),
    path("v1/event/<str:event_id>/", route(GET=event)),
    re_path("", route()),
]
