from datetime import datetime
from typing import Annotated, Any

from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from ninja import Field, Query, Router, Schema
from pydantic import BaseModel

from companions.accounts.models import AccessEntry, Person
from companions.accounts.validation import check_id
from memory_admin.actions import access_log
from memory_admin.doors.api.base import USER, Listing, Moment, Paging, Request, listing

router = Router(tags=["Access log"])


class AccessFilter(Schema):
    action: AccessEntry.Action | None = None
    user: Annotated[str | None, Field(description="Keeps what they did, and what was about them.")] = None
    since: Moment | None = None
    before: Moment | None = None


class AccessOut(BaseModel):
    id: int
    at: datetime
    action: str
    actor_kind: AccessEntry.ActorKind
    actor: Annotated[str | None, Field(description="A user id. Null too once that person is deleted.")]
    actor_name: str | None
    actor_key: Annotated[str | None, Field(description="The prefix of the organization key that acted.")]
    user: Annotated[str | None, Field(description="Whom it was about. Null too once they are deleted.")]
    key: Annotated[str | None, Field(description="The prefix of the organization key that it was about.")]
    details: dict[str, Any]


def _entries(request: Request, wanted: AccessFilter) -> QuerySet[AccessEntry]:
    organization_id = request.auth.organization_id()
    people = None if wanted.user is None else Person.objects.filter(user_id=check_id("user", wanted.user))
    return access_log.entries_of(
        organization_id, action=wanted.action, people=people, since=wanted.since, before=wanted.before
    )


@router.get("/access-log", response=Listing[AccessOut])
def list_access_log(request: Request, paging: Query[Paging], wanted: Query[AccessFilter]) -> dict[str, Any]:
    """Who viewed whose facts, and who changed roles, keys, invitations and settings. Latest first."""
    page = access_log.latest_first(_entries(request, wanted), cursor=paging.cursor, limit=paging.limit)
    return listing(page, access_log.as_row)


@router.get("/access-log.csv")
def download_access_log(request: Request, wanted: Query[AccessFilter]) -> StreamingHttpResponse:
    """The same entries, all of them, as CSV."""
    return access_log.csv_response(_entries(request, wanted))


@router.get(f"{USER}/access-log", response=Listing[AccessOut])
def list_access_to_person(request: Request, user: str, paging: Query[Paging]) -> dict[str, Any]:
    """Who viewed this person's facts, and what others changed about their account. Latest first."""
    entries = access_log.entries_about(request.auth.owner(user))
    return listing(access_log.latest_first(entries, cursor=paging.cursor, limit=paging.limit), access_log.as_row)
