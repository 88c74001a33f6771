from datetime import datetime
from typing import Any, Literal

from django.conf import settings
from ninja import Query, Router, Schema
from pydantic import BaseModel

from collective.models import Fact, TraceEntry
from collective.reading import CollectiveMemory
from companions.accounts.access_log import record_views
from companions.accounts.validation import check_id, check_time
from companions.paging import paginate
from memory_admin.actions.people import request_pass
from memory_admin.actions.reading import readable_collective
from memory_admin.doors.api.base import USER, Listing, Moment, Paging, Request, listing
from memory_admin.work.waiting import wait_for

router = Router(tags=["Collective memory"])


class ProfileOut(BaseModel):
    version: int
    text: str
    created_at: datetime


class FactOut(BaseModel):
    id: int
    text: str
    category: str
    status: str
    reason: str | None
    confidence: float
    agents: list[str]
    sessions: int
    first_confirmed: datetime
    last_confirmed: datetime
    invalidated_at: datetime | None


class CollectiveOut(BaseModel):
    profile: ProfileOut | None
    facts: list[FactOut]


class PassIn(Schema):
    kind: Literal["incremental", "deep"]


class PassOut(BaseModel):
    kind: str
    status: Literal["queued", "done", "disabled"]


class TraceOut(BaseModel):
    id: int
    event: str
    at: datetime
    user: str
    fact: int | None
    confidence: float | None = None
    sessions: int | None = None
    reason: str | None = None
    version: int | None = None
    kind: str | None = None
    counts: dict[str, int] | None = None
    duration_ms: float | None = None


def _fact_out(known: CollectiveMemory, fact: Fact) -> dict[str, Any]:
    return {
        "id": fact.pk,
        "text": fact.text,
        "category": fact.category,
        "status": Fact.Status.ACTIVE if fact.is_active else Fact.Status.INVALIDATED,
        "reason": None if fact.is_active else fact.reason or Fact.Reason.ERASED,
        "confidence": fact.confidence,
        "agents": [companion.slug for companion in known.agents(fact)],
        "sessions": fact.sessions,
        "first_confirmed": fact.first_confirmed,
        "last_confirmed": fact.last_confirmed,
        "invalidated_at": fact.invalidated_at,
    }


def _trace_out(entry: TraceEntry) -> dict[str, Any]:
    about = {"user": entry.person.user_id, "fact": entry.fact_id}
    return {"id": entry.pk, "event": entry.event, "at": entry.at, **about, **entry.details}


@router.get(f"{USER}/collective", response=CollectiveOut)
def get_collective(request: Request, user: str) -> dict[str, Any]:
    """The profile and the facts that reached consensus, invalidated ones too. An erased fact has no text."""
    person = request.auth.person(user)
    record_views(request.auth.key, [person.pk])
    known = readable_collective(person, request.auth.view(person))
    profile = known.profile
    return {
        "profile": profile
        and {"version": profile.version, "text": known.profile_text, "created_at": profile.created_at},
        "facts": [_fact_out(known, fact) for fact in known.facts.values()],
    }


@router.post(f"{USER}/passes", response=PassOut)
def post_pass(request: Request, user: str, body: PassIn, wait: bool = False) -> dict[str, str]:
    """Passes run by themselves; this asks for one now. For an idle person it leaves no trace."""
    person = request.auth.owner(user)
    if not settings.COLLECTIVE_MEMORY_ENABLED:
        return {"kind": body.kind, "status": "disabled"}
    ticket = request_pass(person, deep=body.kind == "deep")
    if wait:
        wait_for(ticket)
    return {"kind": body.kind, "status": "done" if wait else "queued"}


@router.get("/trace", response=Listing[TraceOut], exclude_unset=True)
def list_trace(
    request: Request,
    paging: Query[Paging],
    user: str | None = None,
    event: TraceEntry.Event | None = None,
    since: Moment | None = None,
    before: Moment | None = None,
) -> dict[str, Any]:
    """Latest first. Entries point at facts, and hold none of the person's words."""
    entries = TraceEntry.objects.filter(organization_id=request.auth.organization_id()).select_related("person")
    if user is not None:
        entries = entries.filter(
            person__organization_id=request.auth.organization_id(), person__user_id=check_id("user", user)
        )
    if event:
        entries = entries.filter(event=event)
    if since:
        entries = entries.filter(at__gte=check_time("since", since))
    if before:
        entries = entries.filter(at__lt=check_time("before", before))
    return listing(paginate(entries, ["-at", "-id"], cursor=paging.cursor, limit=paging.limit), _trace_out)
