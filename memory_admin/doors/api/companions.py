from typing import Annotated, Any, Literal

from django.db import transaction
from django.db.models import QuerySet
from ninja import Field, Query, Router, Schema
from ninja.responses import Status
from pydantic import BaseModel

from companions.conversations import cast
from companions.conversations.models import Companion
from companions.conversations.psychologists import offers_psychologists
from companions.paging import paginate
from memory_admin import erasure
from memory_admin.actions import companions as actions
from memory_admin.doors.api.base import USER, Listing, Paging, Request, listing

router = Router(tags=["Companions"])


class OwnCompanionIn(Schema):
    name: str
    persona: str | None = None
    confidential: Annotated[
        bool | None, Field(description="It is never a witness, and admins are not shown who talks to it.")
    ] = None
    fiction: Annotated[bool | None, Field(description="What it hears from now on is a story.")] = None


class CompanionIn(OwnCompanionIn):
    kind: Literal["companion", "agent", "psychologist"]


class CompanionOut(BaseModel):
    slug: str
    name: str
    kind: str
    persona: str
    personal: bool
    retired: bool
    confidential: bool
    fiction: bool


class OwnCompanionOut(CompanionOut):
    memories_only_it_heard: int


class Psychologists(Schema):
    offered: bool


def companion_out(companion: Companion) -> dict[str, Any]:
    return {
        "slug": companion.slug,
        "name": companion.name,
        "kind": companion.kind,
        "persona": companion.persona,
        "personal": companion.owner_id is not None,
        "retired": companion.retired,
        "confidential": companion.confidential,
        "fiction": companion.fiction,
    }


def _list(companions: QuerySet[Companion], paging: Paging) -> dict[str, Any]:
    return listing(paginate(companions, ["id"], cursor=paging.cursor, limit=paging.limit), companion_out)


@router.get("/companions", response=Listing[CompanionOut])
def list_companions(request: Request, paging: Query[Paging]) -> dict[str, Any]:
    return _list(request.auth.companions(), paging)


@router.put("/companions/{slug}", response=CompanionOut)
def put_companion(request: Request, slug: str, body: CompanionIn) -> dict[str, Any]:
    """Creates or updates one of the organization's. Its kind never changes, and what is not given is kept."""
    organization_id = request.auth.organization_id()
    return companion_out(actions.put_companion(organization_id, slug, by=request.auth.key, **body.model_dump()))


@router.get("/organization/psychologists", response=Psychologists)
def get_psychologists(request: Request) -> dict[str, bool]:
    """Whether any of the built-in psychologists is in use."""
    return {"offered": offers_psychologists(request.auth.organization_id())}


@router.put("/organization/psychologists", response=Psychologists)
def put_psychologists(request: Request, body: Psychologists) -> dict[str, bool]:
    """Retires the built-in psychologists, or brings them back. People keep their conversations and notes."""
    actions.offer_psychologists(request.auth.organization_id(), body.offered, by=request.auth.key)
    return get_psychologists(request)


@router.get(f"{USER}/companions", response=Listing[CompanionOut])
def list_companions_of_person(request: Request, user: str, paging: Query[Paging]) -> dict[str, Any]:
    """The organization's and the person's own."""
    return _list(request.auth.companions(request.auth.person(user)), paging)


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
        person = request.auth.owner(user, create=True)
        return companion_out(actions.put_own_companion(person, slug, **body.model_dump()))


@router.delete(f"{USER}/companions/{{slug}}", response={204: None})
def delete_own_companion(request: Request, user: str, slug: str) -> Status[None]:
    """Deletes its conversations too, and each memory that nobody else heard.

    Lines of other conversations that state those memories are withheld, and what they replaced stays replaced.
    """
    person = request.auth.owner(user)
    erasure.delete_companion(person, cast.find_companion(person, slug))
    return Status(204, None)
