"""The addresses, and mem0's shape of replies and errors."""

import ast
import json
import uuid
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote

from django.core import signing
from django.http import HttpRequest, HttpResponse
from django.urls import path, re_path
from django.views.decorators.csrf import csrf_exempt
from pydantic_core import to_json

from companions.errors import Invalid, NotFound, Refusal
from memory_admin.actions.access import Caller
from memory_admin.actions.addresses import absolute_url
from memory_admin.actions.runs import adding, changing, reading, users
from memory_admin.actions.runs.names import Ids
from memory_admin.doors.common import EXPECTED, authenticate, failure_of, json_body
from memory_admin.doors.mem0 import bodies, showing
from memory_admin.doors.mem0.filters import IDS, Shown, read_filters, read_ids
from memory_admin.doors.times import read_day_or_moment, read_expiry

MAX_QUERY_FILTER = 4000
EVENTS = "memory_admin.doors.mem0.events"
OFFERED = (
    "This call is not supported, and nothing was done. This server has add, search, get_all, get, update, delete, "
    "delete_all, history, batch_update, batch_delete, users and delete_users(user_id=)."
)
NOT_DELETED = {
    "app": "reset(), and delete_users() without a user_id, are not supported. Nothing was deleted.",
    "agent": "An agent cannot be deleted. For what it alone heard, call delete_all(user_id=, agent_id=).",
    "run": "A run cannot be deleted. For what was heard only there, call delete_all(user_id=, run_id=).",
}


class Unsupported(Refusal):
    """Never a 404, which the client raises as "memory not found": an erasure would look done."""


class WrongMethod(Unsupported):
    status = 405


def route(**handlers: Callable[..., Any]) -> Callable[..., HttpResponse]:
    @csrf_exempt
    def view(request: HttpRequest, **arguments: str) -> HttpResponse:
        try:
            caller = authenticate(request.headers.get("Authorization", ""))
            handler = handlers.get(request.method or "")
            if handler is None:
                raise WrongMethod(OFFERED) if handlers else Unsupported(OFFERED)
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
    """Answers once the memories are there. One that the person had already comes with the event NONE."""
    body = bodies.read(bodies.Add, json_body(request))
    ids = read_ids([body.filters or {}, body.model_dump(include=set(IDS), exclude_none=True)])
    expires_at = read_expiry("expiration_date", body.expiration_date)
    added = adding.add_lines(caller, ids, body.lines(), infer=body.infer, expires_at=expires_at, fiction=body.fiction)
    results = [showing.result_of(one) for one in added]
    return {"status": "SUCCEEDED", "event_id": signing.Signer(salt=EVENTS).sign(uuid.uuid4().hex), "results": results}


def event(request: HttpRequest, caller: Caller, event_id: str) -> dict[str, Any]:
    """An id is given only once the work is done, so its signature is all the record that it needs."""
    try:
        signing.Signer(salt=EVENTS).unsign(event_id)
    except signing.BadSignature:
        raise NotFound("No such event.") from None
    return {"id": event_id, "event_type": "ADD", "status": "SUCCEEDED"}


def search(request: HttpRequest, caller: Caller) -> dict[str, Any]:
    body = bodies.read(bodies.Search, json_body(request))
    wanted, as_of = read_filters(body.conditions()), read_day_or_moment("reference_date", body.reference_date)
    found = reading.search_memories(
        caller, Ids(**wanted.ids), body.query, threshold=body.threshold, expired=body.show_expired, as_of=as_of
    )
    return {"results": showing.with_only(body.fields, showing.best_of(found, wanted, body.top_k))}


def get_all(request: HttpRequest, caller: Caller) -> dict[str, Any]:
    body = bodies.read(bodies.Listing, json_body(request) | request.GET.dict())
    wanted, page, size = read_filters(body.conditions()), body.page, body.page_size
    listed = reading.list_memories(caller, Ids(**wanted.ids), expired=body.show_expired)
    count, found = showing.page_of(listed, wanted, start=(page - 1) * size, size=size)

    def link(number: int) -> str:
        return absolute_url(f"{request.path}?page={number}&page_size={size}", request)

    return {
        "count": count,
        "next": link(page + 1) if page * size < count else None,
        "previous": link(page - 1) if page > 1 else None,
        "results": showing.with_only(body.fields, found),
    }


def get(request: HttpRequest, caller: Caller, memory_id: str) -> Shown:
    return showing.shown(reading.find_memory(caller, memory_id))


def history(request: HttpRequest, caller: Caller, memory_id: str) -> list[dict[str, Any]]:
    return showing.history_of(reading.find_memory(caller, memory_id))


def update(request: HttpRequest, caller: Caller, memory_id: str) -> Shown:
    change = bodies.read(bodies.Update, json_body(request)).change_to(memory_id)
    return showing.shown(changing.update_memory(caller, change))


def batch_update(request: HttpRequest, caller: Caller) -> dict[str, str]:
    batch = bodies.read(bodies.Updates, json_body(request)).memories
    changing.update_memories(caller, [one.change_to(one.memory_id, f"memories.{n}.") for n, one in enumerate(batch)])
    return {"message": f"Successfully updated {len(batch)} memories"}


def delete(request: HttpRequest, caller: Caller, memory_id: str) -> dict[str, str]:
    changing.delete_memory(caller, memory_id, with_replaced=request.GET.get("delete_linked", "").lower() == "true")
    return {"message": "Memory deleted successfully!"}


def batch_delete(request: HttpRequest, caller: Caller) -> dict[str, str]:
    batch = bodies.read(bodies.Deletions, json_body(request)).memories
    deleted = changing.delete_memories(caller, [one.memory_id for one in batch])
    return {"message": f"Successfully deleted {deleted} memories"}


def delete_all(request: HttpRequest, caller: Caller) -> dict[str, str]:
    given = [(name, value) for name, values in request.GET.lists() for value in values]
    ids = read_ids(
        [
            _written_filter(value) if name == "filters" else {name: value}
            for name, value in given
            if name not in bodies.Body.model_fields
        ]
    )
    if ids == Ids():
        raise Invalid("filters", f"Say what to delete, with one or more of {', '.join(IDS)}.")
    deleted, kept = changing.delete_scope(caller, ids)
    note = f" Kept, as they were also heard outside this scope: {kept}." if kept else ""
    return {"message": f"Memories deleted: {deleted}.{note}"}


def _written_filter(text: str) -> Any:
    """The client writes it in Python's notation."""
    for read in (json.loads, ast.literal_eval) if len(text) <= MAX_QUERY_FILTER else ():
        try:
            return read(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
    raise Invalid("filters", "This cannot be read as a filter.")


def list_entities(request: HttpRequest, caller: Caller) -> dict[str, Any]:
    """In one page, since the client asks for no other."""
    found = showing.entities_of(users.reach_of(caller))
    return {"count": len(found), "next": None, "previous": None, "results": found}


def delete_entity(request: HttpRequest, caller: Caller, kind: str, name: str) -> dict[str, str]:
    if kind != "user":
        raise Unsupported(NOT_DELETED.get(kind, OFFERED))
    users.delete_user(caller, unquote(name))  # `asgi.py` leaves its slashes and percent signs escaped.
    return {"message": "Entity deleted successfully!"}


urlpatterns = [
    path("v1/ping/", route(GET=ping)),
    path("v3/memories/add/", route(POST=add)),
    path("v3/memories/search/", route(POST=search)),
    path("v3/memories/", route(POST=get_all)),
    path("v1/memories/", route(DELETE=delete_all)),
    path("v1/memories/<str:memory_id>/", route(GET=get, PUT=update, DELETE=delete)),
    path("v1/memories/<str:memory_id>/history/", route(GET=history)),
    path("v1/event/<str:event_id>/", route(GET=event)),
    path("v1/batch/", route(PUT=batch_update, DELETE=batch_delete)),
    path("v1/entities/", route(GET=list_entities)),
    path("v2/entities/<str:kind>/<str:name>/", route(DELETE=delete_entity)),
    re_path("", route()),
]
