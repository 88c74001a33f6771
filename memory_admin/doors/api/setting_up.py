"""An organization's keys, and its checklist."""

from datetime import datetime
from typing import Annotated, Any

from ninja import Field, Query, Router, Schema
from ninja.responses import Status
from pydantic import BaseModel

from companions.accounts.keys import issue_key
from companions.accounts.models import ApiKey, Organization
from companions.paging import paginate
from memory_admin.actions.checklist import Checklist, checklist_of
from memory_admin.actions.organization_keys import keys_in_use, revoke_key
from memory_admin.doors.api.base import Listing, Paging, Request, listing

router = Router(tags=["Organization"])


class OrganizationKeyIn(Schema):
    name: str = ""


class OrganizationKeyOut(BaseModel):
    id: int
    name: str
    prefix: str
    from_operator: bool
    made_by: Annotated[str | None, Field(description="The user id of the admin whose powers it has.")]
    created_at: datetime
    last_used_at: datetime | None


class NewOrganizationKeyOut(OrganizationKeyOut):
    key: str


def _key_out(key: ApiKey) -> dict[str, Any]:
    fields = ("id", "name", "prefix", "from_operator", "created_at", "last_used_at")
    return {**{name: getattr(key, name) for name in fields}, "made_by": key.maker and key.maker.user_id}


@router.get("/organization/keys", response=Listing[OrganizationKeyOut])
def list_organization_keys(request: Request, paging: Query[Paging]) -> dict[str, Any]:
    """Those that are not revoked."""
    in_use = keys_in_use(request.auth.organization_id())
    return listing(paginate(in_use, ["id"], cursor=paging.cursor, limit=paging.limit), _key_out)


@router.post("/organization/keys", response=NewOrganizationKeyOut)
def create_organization_key(request: Request, body: OrganizationKeyIn) -> dict[str, Any]:
    """Another key with the powers of the one that asks. It is shown this once."""
    organization = Organization.objects.get(pk=request.auth.organization_id())
    key, secret = issue_key(organization, name=body.name, by=request.auth.key)
    return {**_key_out(key), "key": secret}


@router.delete("/organization/keys/{key}", response={204: None})
def revoke_organization_key(request: Request, key: int) -> Status[None]:
    revoke_key(request.auth.organization_id(), key, by=request.auth.key)
    return Status(204, None)


@router.get("/organization/checklist", response=Checklist)
def get_checklist(request: Request) -> Checklist:
    """Which first steps are done. `consensus` is null while collective memory is off."""
    return checklist_of(request.auth.organization_id())
