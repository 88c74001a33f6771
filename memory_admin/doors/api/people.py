from datetime import datetime
from typing import Any, Literal

from django.db import transaction
from django.utils.translation import gettext as _
from ninja import Query, Router, Schema
from ninja.responses import Status
from pydantic import BaseModel

from collective.screen.people import exact_first
from companions.accounts import keys
from companions.accounts.models import ApiKey, Person
from companions.accounts.searching import matching
from companions.accounts.validation import MAX_ID, check_text
from companions.errors import NotFound
from companions.paging import paginate
from memory_admin.actions import people
from memory_admin.actions.addresses import absolute_url
from memory_admin.doors.api.base import USER, Listing, Paging, Request, listing
from memory_admin.work.progress import Progress, own_progress

router = Router(tags=["People"])


class SettingsIn(Schema):
    memory_enabled: bool | None = None
    timezone: str | None = None
    language: str | None = None


class PersonOut(BaseModel):
    id: str
    memory_enabled: bool
    timezone: str
    language: str | None
    role: str
    active: bool
    created_at: datetime


class KeyIn(Schema):
    name: str = ""
    companion: str | None = None


class KeyOut(BaseModel):
    id: int
    name: str
    prefix: str
    companion: str | None
    created_at: datetime
    last_used_at: datetime | None


class NewKeyOut(KeyOut):
    key: str


class LinkIn(Schema):
    pages: Literal["own", "memory"] = "own"


class LinkOut(BaseModel):
    url: str
    expires_at: datetime


def person_out(person: Person) -> dict[str, Any]:
    return {
        "id": person.user_id,
        "memory_enabled": person.memory_enabled,
        "timezone": person.timezone,
        "language": person.language or None,
        "role": person.role,
        "active": person.is_active,
        "created_at": person.created_at,
    }


def key_out(key: ApiKey) -> dict[str, Any]:
    return {
        "id": key.pk,
        "name": key.name,
        "prefix": key.prefix,
        "companion": key.companion_slug or None,
        "created_at": key.created_at,
        "last_used_at": key.last_used_at,
    }


@router.get("/users", response=Listing[PersonOut])
def list_people(request: Request, paging: Query[Paging], q: str = "") -> dict[str, Any]:
    """`q` is any part of a name, a login, an e-mail or a user id. The person whose user id it is comes first."""
    everyone = Person.objects.filter(organization_id=request.auth.organization_id())
    found = matching(everyone, check_text("q", q, limit=MAX_ID, required=False))
    return listing(exact_first(found, q, ["user_id"], cursor=paging.cursor, limit=paging.limit), person_out)


@router.put(USER, response=PersonOut)
def put_person(request: Request, user: str, body: SettingsIn | None = None) -> dict[str, Any]:
    """Creates the person, or changes the fields given."""
    with transaction.atomic():
        person = request.auth.owner(user, create=True)
        people.change_settings(person, **(body.model_dump() if body else {}))
    return person_out(person)


@router.get(USER, response=PersonOut)
def get_person(request: Request, user: str) -> dict[str, Any]:
    return person_out(request.auth.person(user))


@router.get(f"{USER}/progress", response=Progress)
def get_progress(request: Request, user: str) -> Progress:
    """How many of their lines wait or were set aside, and whether the work, the encoder or the LLM is in trouble."""
    return own_progress(request.auth.owner(user))


@router.delete(USER, response={204: None})
def delete_person(request: Request, user: str) -> Status[None]:
    """Leaves nothing of them."""
    people.delete_person(request.auth.owner(user), by=request.auth.key)
    return Status(204, None)


@router.post(f"{USER}/sign-in-links", response=LinkOut)
def create_sign_in_link(request: Request, user: str, body: LinkIn | None = None) -> dict[str, Any]:
    """A link that works once, for five minutes, and opens this person's `own` pages, or their `memory` page alone."""
    person = request.auth.owner(user)
    request.auth.organization_id()
    limited = body is not None and body.pages == "memory"
    link, path = people.issue_host_link(person, memory_page_only=limited, by=request.auth.key)
    return {"url": absolute_url(path, request), "expires_at": link.expires_at}


@router.get(f"{USER}/keys", response=Listing[KeyOut])
def list_keys(request: Request, user: str, paging: Query[Paging]) -> dict[str, Any]:
    in_use = request.auth.owner(user).keys.filter(revoked_at=None)
    return listing(paginate(in_use, ["id"], cursor=paging.cursor, limit=paging.limit), key_out)


@router.post(f"{USER}/keys", response=NewKeyOut)
def create_key(request: Request, user: str, body: KeyIn) -> dict[str, Any]:
    """A personal key, bound to `companion` if that is given. It is shown this once."""
    person = request.auth.owner(user)
    key, secret = people.issue_personal_key(person, name=body.name, companion=body.companion, by=request.auth.key)
    return {**key_out(key), "key": secret}


@router.delete(f"{USER}/keys/{{key}}", response={204: None})
def revoke_key(request: Request, user: str, key: int) -> Status[None]:
    if not keys.revoke(request.auth.owner(user).keys.filter(pk=key), by=request.auth.key):
        raise NotFound(_("No such key."))
    return Status(204, None)
