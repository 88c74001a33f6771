from typing import Any, Literal

from django.db import transaction
from django.db.models import QuerySet
from ninja import Query, Router, Schema
from ninja.responses import Status
from pydantic import BaseModel

from companions.conversations import cast
from companions.conversations.models import Companion
from companions.paging import paginate
from memory_admin import erasure
from memory_admin.doors.api.base import USER, Listing, Paging, Request, listing

router = Router(tags=["Companions"])


class OwnCompanionIn(Schema):
    name: str
    persona: str | None = None


class CompanionIn(OwnCompanionIn):
    kind: Literal["companion", "agent", "psychologist"]


class CompanionOut(BaseModel):
    slug: str
    name: str
    kind: str
    persona: str
    personal: bool
    retired: bool


class OwnCompanionOut(CompanionOut):
    memories_only_it_heard: int


def companion_out(companion: Companion) -> dict[str, Any]:
    return {
        "slug": companion.slug,
        "name": companion.name,
        "kind": companion.kind,
        "persona": companion.persona,
        "personal": companion.owner_id is not None,
        "retired": companion.retired,
    }


def _list(request: Request, companions: QuerySet[Companion], paging: Paging) -> dict[str, Any]:
    if request.auth.bound:
        companions = companions.filter(slug=request.auth.bound)
    return listing(paginate(companions, ["id"], cursor=paging.cursor, limit=paging.limit), companion_out)


@router.get("/companions", response=Listing[CompanionOut])
def list_companions(request: Request, paging: Query[Paging]) -> dict[str, Any]:
    return _list(request, cast.organization_companions(request.auth.key.organization_id), paging)


@router.put("/companions/{slug}", response=CompanionOut)
def put_companion(request: Request, slug: str, body: CompanionIn) -> dict[str, Any]:
    """Creates or updates one of the organization's. Its kind never changes."""
    return companion_out(cast.put_companion(request.auth.organization_id(), slug, **body.model_dump()))


@router.get(f"{USER}/companions", response=Listing[CompanionOut])
def list_companions_of_person(request: Request, user: str, paging: Query[Paging]) -> dict[str, Any]:
    """The organization's and the person's own."""
    return _list(request, cast.companions_of(request.auth.person(user)), paging)


@router.get(f"{USER}/companions/{{slug}}", response=OwnCompanionOut)
def get_companion(request: Request, user: str, slug: str) -> dict[str, Any]:
    """With the number of memories that would go if it were deleted."""
    person = request.auth.owner(user)
    companion = cast.find_companion(person, slug)
    alone = erasure.only_heard_by(companion).filter(person=person)
    return {**companion_out(companion), "memories_only_it_heard": alone.count()}


@router.put(f"{USER}/companions/{{slug}}", response=CompanionOut)
def put_own_companion(request: Request, user: str, slug: str, body: OwnCompanionIn) -> dict[str, Any]:
    with transaction.atomic():
        return companion_out(cast.put_own_companion(request.auth.owner(user, create=True), slug, **body.model_dump()))


@router.delete(f"{USER}/companions/{{slug}}", response={204: None})
def delete_own_companion(request: Request, user: str, slug: str) -> Status[None]:
    """Deletes its conversations too, and each memory that nobody else heard."""
    person = request.auth.owner(user)
    erasure.delete_companion(person, cast.find_companion(person, slug))
    return Status(204, None)
