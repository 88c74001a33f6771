"""What the admins' pages can do, for an organization key."""

from datetime import date, datetime
from typing import Annotated, Any, Literal

from django.conf import settings
from django.db.models import QuerySet
from ninja import Field, Query, Router, Schema
from ninja.responses import Status
from pydantic import BaseModel

from collective.screen.overview import overview_of
from collective.screen.people import DEFAULT_SORT, Row, find_people
from companions.accounts.models import Link, Organization, Role
from companions.accounts.validation import MAX_ID, check_text
from companions.paging import paginate
from memory_admin.actions import organizations
from memory_admin.actions.addresses import absolute_url
from memory_admin.doors.api.base import USER, Listing, Paging, Request, listing
from memory_admin.doors.api.companions import CompanionOut, companion_out
from memory_admin.doors.api.people import PersonOut, person_out
from memory_admin.queue import failures
from memory_admin.queue.health import Health, worker_health
from memory_admin.work.isolation import retry_lines

router = Router(tags=["Organization"])
Sort = Literal["user", "-user", "facts", "-facts", "last_pass", "-last_pass"]


class PromotableIn(Schema):
    promotable: list[str]


class OrganizationOut(BaseModel):
    slug: str
    name: str
    promotable: list[str]


class DayOut(BaseModel):
    day: date
    events: dict[str, int]


class OverviewOut(BaseModel):
    enabled: bool
    people: int
    facts: int
    profiles: int
    failing: int
    last_pass_at: datetime | None
    days: list[DayOut]
    worker: Health


class RollupOut(BaseModel):
    user: str
    agents: list[str]
    personal_companions: int
    facts: int
    profile_version: int | None
    last_pass_at: datetime
    failing: Annotated[str | None, Field(description="The type of the exception, while their pass fails.")]


class MembershipIn(Schema):
    role: Role | None = None
    active: bool | None = None


class InvitationIn(Schema):
    role: Role = Role.MEMBER


class MakerOut(BaseModel):
    user: str | None
    key: Annotated[str | None, Field(description="The prefix of an organization key.")]


class InvitationOut(BaseModel):
    id: int
    role: str
    made_by: Annotated[MakerOut | None, Field(description="Null for the operator.")]
    created_at: datetime
    expires_at: datetime


class NewInvitationOut(InvitationOut):
    url: str


class RetiredIn(Schema):
    retired: bool


class FailureOut(BaseModel):
    id: int
    user: str
    error: str


class RetriedOut(BaseModel):
    jobs: int
    lines: int


def _organization(request: Request) -> Organization:
    return Organization.objects.get(pk=request.auth.organization_id())


def _organization_out(organization: Organization) -> dict[str, Any]:
    return {"slug": organization.slug, "name": organization.name, "promotable": organization.promotable}


def _rollup_out(row: Row) -> dict[str, Any]:
    return {
        "user": row.rollup.user_id,
        "agents": [agent.slug for agent in row.agents if agent.slug],
        "personal_companions": sum(not agent.slug for agent in row.agents),
        "facts": row.rollup.facts,
        "profile_version": row.rollup.profile_version or None,
        "last_pass_at": row.rollup.last_pass_at,
        "failing": row.rollup.failing or None,
    }


def _invitation_out(link: Link) -> dict[str, Any]:
    maker = {"user": link.maker and link.maker.user_id, "key": link.maker_key and link.maker_key.prefix}
    return {
        "id": link.pk,
        "role": link.role,
        "made_by": link.made_by and maker,
        "created_at": link.created_at,
        "expires_at": link.expires_at,
    }


def _failed(request: Request, kind: str) -> QuerySet[Any]:
    rows = failures.failing_jobs() if kind == "jobs" else failures.failed_lines()
    return rows.filter(person__organization_id=request.auth.organization_id())


@router.get("/organization", response=OrganizationOut)
def get_organization(request: Request) -> dict[str, Any]:
    return _organization_out(_organization(request))


@router.put("/organization", response=OrganizationOut)
def put_organization(request: Request, body: PromotableIn) -> dict[str, Any]:
    """Sets the promotable categories, and queues a deep pass for everyone who has memory."""
    organization = _organization(request)
    organizations.set_promotable(organization, body.promotable, by=request.auth.key)
    return _organization_out(organization)


@router.get("/collective", response=OverviewOut)
def get_overview(request: Request) -> dict[str, Any]:
    """Totals, the events of each of the last 30 days (UTC), and the worker's health."""
    organization_id = request.auth.organization_id()
    overview = overview_of(organization_id)
    return {
        **{name: getattr(overview.totals, name) for name in ("people", "facts", "profiles", "last_pass_at")},
        "enabled": settings.COLLECTIVE_MEMORY_ENABLED,
        "failing": overview.failing,
        "days": [{"day": day, "events": events} for day, events in overview.days.items()],
        "worker": worker_health(organization_id),
    }


@router.get("/collective/people", response=Listing[RollupOut])
def list_rollups(
    request: Request, paging: Query[Paging], q: str = "", sort: Sort | None = None, failing: bool = False
) -> dict[str, Any]:
    """Everyone who has memory, latest pass first. `q` is any part of a user id, or of an agent's name."""
    found = find_people(
        request.auth.organization_id(),
        q=check_text("q", q, limit=MAX_ID, required=False),
        failing=failing,
        sort=sort or DEFAULT_SORT,
        cursor=paging.cursor,
        limit=paging.limit,
    )
    return {"items": [_rollup_out(row) for row in found.rows], "next": found.next}


@router.put(f"{USER}/membership", response=PersonOut)
def put_membership(request: Request, user: str, body: MembershipIn) -> dict[str, Any]:
    """Changes the fields given. A deactivated person cannot sign in or use their keys; their memory is kept."""
    request.auth.organization_id()
    person = request.auth.person(user)
    organizations.change_membership(person, role=body.role, is_active=body.active, by=request.auth.key)
    return person_out(person)


@router.get("/invitations", response=Listing[InvitationOut])
def list_invitations(request: Request, paging: Query[Paging]) -> dict[str, Any]:
    """Those that are still open."""
    links = organizations.open_invitations(request.auth.organization_id())
    return listing(paginate(links, ["id"], cursor=paging.cursor, limit=paging.limit), _invitation_out)


@router.post("/invitations", response=NewInvitationOut)
def create_invitation(request: Request, body: InvitationIn) -> dict[str, Any]:
    """A link that makes one new account, within a week. It is shown this once."""
    link, path = organizations.invite(_organization(request), body.role, by=request.auth.key)
    return {**_invitation_out(link), "url": absolute_url(path, request)}


@router.delete("/invitations/{invitation}", response={204: None})
def withdraw_invitation(request: Request, invitation: int) -> Status[None]:
    organizations.withdraw_invitation(request.auth.organization_id(), invitation, by=request.auth.key)
    return Status(204, None)


@router.put("/companions/{slug}/retired", response=CompanionOut)
def put_retired(request: Request, slug: str, body: RetiredIn) -> dict[str, Any]:
    """A retired companion takes no new lines. What it heard still counts."""
    organization_id = request.auth.organization_id()
    return companion_out(organizations.set_retired(organization_id, slug, retired=body.retired, by=request.auth.key))


@router.get("/failures", response=Listing[FailureOut])
def list_failures(request: Request, paging: Query[Paging], kind: Literal["jobs", "lines"] = "jobs") -> dict[str, Any]:
    """People whose work fails and backs off, or single lines that were set aside."""
    rows = _failed(request, kind).select_related("person").only("error", "person__user_id")
    page = paginate(rows, ["id"], cursor=paging.cursor, limit=paging.limit)
    return listing(page, lambda row: {"id": row.pk, "user": row.person.user_id, "error": row.error})


@router.post("/failures/retry", response=RetriedOut)
def retry_failures(request: Request) -> dict[str, int]:
    return {"jobs": failures.retry_jobs(_failed(request, "jobs")), "lines": retry_lines(_failed(request, "lines"))}
