from dataclasses import asdict
from datetime import datetime
from functools import partial
from typing import Annotated, Any, Literal

from django.utils import timezone
from ninja import Field, Query, Router, Schema
from ninja.responses import Status
from pydantic import BaseModel, StrictBool

from companions.accounts.models import Category
from companions.accounts.validation import check_time
from companions.memories.models import ChatRequest, Memory
from companions.paging import paginate
from memory_admin import erasure
from memory_admin.actions import corrections, memories, requests
from memory_admin.actions.reading import narrow_memories, readable_memories, readable_memory, with_status
from memory_admin.doors.api.base import USER, Listing, Moment, Paging, Request, listing

router = Router(tags=["Memories"])
MEMORY = f"{USER}/memories/{{memory}}"


class MemoryIn(Schema):
    text: str
    category: Category | None = None


class NewMemoryIn(MemoryIn):
    expires_at: Annotated[Moment | None, Field(description="From then on it is no longer told.")] = None


class PrivateIn(Schema):
    private: StrictBool


class ExpiryIn(Schema):
    expires_at: Annotated[Moment | None, Field(description="Null for a memory that lasts.")]


class NoteIn(Schema):
    companion: str
    kind: Literal["goal", "exercise", "helps"]
    text: str
    consent: StrictBool


class SourceOut(BaseModel):
    companion: str | None
    message: str | None
    at: datetime
    by_hand: bool
    imported: bool


class MemoryOut(BaseModel):
    id: str
    text: str
    category: str
    status: Annotated[str, Field(description="`current`, or `replaced` for any reason.")]
    reason: Memory.Reason | None
    replaced_at: datetime | None
    private: bool
    starts_at: Annotated[datetime | None, Field(description="When a plan, a stay or an ending takes place.")]
    ends_at: datetime | None
    expires_at: datetime | None
    note: str | None
    said_at: datetime
    metadata: dict[str, Any] | None
    sources: list[SourceOut]


def memory_out(memory: Any, now: datetime | None = None) -> dict[str, Any]:
    """For a memory from `readable_memories`."""
    reason, since = memory.end_as_of(now or timezone.now())
    return {
        "id": str(memory.uid),
        "text": memory.text,
        "category": memory.category,
        "status": Memory.Status.REPLACED if reason else Memory.Status.CURRENT,
        "reason": reason or None,
        "replaced_at": since,
        "private": memory.private,
        **asdict(memory.dates),
        "note": memory.note or None,
        "said_at": memory.said_at,
        "metadata": memory.readable_metadata,
        "sources": [
            {
                "companion": source.companion.slug if source.companion else None,
                "message": source.message.client_id if source.message else None,
                "at": source.said_at,
                "by_hand": source.session is None,
                "imported": source.imported_at is not None,
            }
            for source in memory.sources
        ],
    }


@router.get(f"{USER}/memories", response=Listing[MemoryOut])
def list_memories(
    request: Request,
    user: str,
    paging: Query[Paging],
    category: Category | None = None,
    status: Literal["current", "replaced"] | None = None,
    q: Annotated[str, Field(description="Words that one of its wordings must hold, in any form.")] = "",
    companion: Annotated[str | None, Field(description="The slug of one who heard it.")] = None,
    notes: Annotated[bool | None, Field(description="True for notes alone, false for none.")] = None,
    now: Annotated[Moment | None, Field(description="What has expired by then counts as replaced.")] = None,
) -> dict[str, Any]:
    """Oldest first, with replaced ones and notes. A source's `message` is null if the line was deleted."""
    person = request.auth.person(user)
    view, now = request.auth.view(person), check_time("now", now or timezone.now())
    found = readable_memories(person, view).filter(**{"category": category} if category else {})
    found = with_status(found, status, now) if status else found
    heard_by = request.auth.companion(person, companion) if companion else None
    found = narrow_memories(found, words=q, heard_by=heard_by, notes=notes, every_wording=view is None)
    return listing(paginate(found, ["id"], cursor=paging.cursor, limit=paging.limit), partial(memory_out, now=now))


@router.post(f"{USER}/memories", response=MemoryOut)
def add_memory(request: Request, user: str, body: NewMemoryIn) -> dict[str, Any]:
    """Adds one by hand, creating the person. Companions are told it, but it is no evidence for a consensus."""
    # Checked first, so that a refusal creates nobody.
    memories.read_fact(body.text, body.category)
    if body.expires_at:
        check_time("expires_at", body.expires_at)
    person = request.auth.owner(user, create=True)
    added = memories.add_memory(person, body.text, category=body.category, expires_at=body.expires_at)
    return memory_out(readable_memory(person, str(added.uid)))


@router.delete(f"{USER}/memories", response={204: None})
def delete_all_memories(request: Request, user: str) -> Status[None]:
    erasure.delete_all_memories(request.auth.owner(user))
    return Status(204, None)


@router.get(MEMORY, response=MemoryOut)
def get_memory(request: Request, user: str, memory: str) -> dict[str, Any]:
    person = request.auth.person(user)
    return memory_out(readable_memory(person, memory, request.auth.view(person)))


@router.put(MEMORY, response=MemoryOut)
def correct_memory(request: Request, user: str, memory: str, body: MemoryIn) -> dict[str, Any]:
    """It keeps its audience and status. A new category keeps its witnesses; new words are no evidence."""
    person = request.auth.owner(user)
    corrected = corrections.correct_memory(
        person, memories.find_memory(person, memory), body.text, category=body.category
    )
    return memory_out(readable_memory(person, str(corrected.uid)))


@router.delete(MEMORY, response={204: None})
def delete_memory(request: Request, user: str, memory: str) -> Status[None]:
    """Done when this answers. The lines that give it away stay in the log, and are withheld from every context."""
    person = request.auth.person(user)
    erasure.delete_memory(person, readable_memory(person, memory, request.auth.view(person)))
    return Status(204, None)


@router.post(f"{MEMORY}/still-true", response=MemoryOut)
def mark_still_true(request: Request, user: str, memory: str) -> dict[str, Any]:
    """Makes a replaced or expired memory current again, beside the one that replaced it."""
    person = request.auth.owner(user)
    memories.mark_still_true(person, memories.find_memory(person, memory))
    return memory_out(readable_memory(person, memory))


@router.put(f"{MEMORY}/private", response=MemoryOut)
def put_private(request: Request, user: str, memory: str, body: PrivateIn) -> dict[str, Any]:
    """A private memory is told as before and never promoted. If it had been, its words leave the collective layer."""
    person = request.auth.owner(user)
    memories.set_private(person, memories.find_memory(person, memory), body.private)
    return memory_out(readable_memory(person, memory))


@router.put(f"{MEMORY}/expiry", response=MemoryOut)
def put_expiry(request: Request, user: str, memory: str, body: ExpiryIn) -> dict[str, Any]:
    person = request.auth.owner(user)
    memories.set_expiry(person, memories.find_memory(person, memory), body.expires_at)
    return memory_out(readable_memory(person, memory))


@router.post(f"{USER}/notes", response=MemoryOut)
def add_note(request: Request, user: str, body: NoteIn) -> dict[str, Any]:
    """What a psychologist keeps, with the person's consent. Only psychologists are told it."""
    person = request.auth.person(user)
    companion = request.auth.companion(person, body.companion)
    note = memories.add_note(person, companion, kind=body.kind, text=body.text, consent=body.consent)
    return memory_out(readable_memory(person, str(note.uid), request.auth.view(person)))


class RequestOut(BaseModel):
    id: int
    kind: ChatRequest.Kind
    message: str
    at: datetime
    memories: list[str]


def _request_out(asked: ChatRequest) -> dict[str, Any]:
    line = {"message": asked.message.client_id, "at": asked.message.at}
    return {"id": asked.pk, "kind": asked.kind, **line, "memories": [str(one.uid) for one in asked.memories.all()]}


@router.get(f"{USER}/requests", response=Listing[RequestOut])
def list_requests(request: Request, user: str, paging: Query[Paging]) -> dict[str, Any]:
    """What the person asked of their memory in chat, latest first."""
    asked = requests.standing_requests(request.auth.owner(user))
    return listing(paginate(asked, ["-id"], cursor=paging.cursor, limit=paging.limit), _request_out)


@router.delete(f"{USER}/requests/{{asked}}", response={204: None})
def withdraw_request(request: Request, user: str, asked: int) -> Status[None]:
    """Takes it back, and restores what it put out of use. To destroy that instead, delete the memory or the line."""
    person = request.auth.owner(user)
    requests.withdraw_request(person, requests.find_request(person, asked))
    return Status(204, None)
