from datetime import datetime
from typing import Annotated, Any, Literal

from ninja import Field, Query, Router, Schema
from ninja.responses import Status
from pydantic import BaseModel, StrictBool

from companions.accounts.models import Category
from companions.paging import paginate
from memory_admin import erasure
from memory_admin.actions import memories
from memory_admin.actions.reading import narrow_memories, readable_memories, readable_memory
from memory_admin.doors.api.base import USER, Listing, Paging, Request, listing

router = Router(tags=["Memories"])
MEMORY = f"{USER}/memories/{{memory}}"


class MemoryIn(Schema):
    text: str
    category: Category | None = None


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


class MemoryOut(BaseModel):
    id: str
    text: str
    category: str
    status: str
    note: str | None
    said_at: datetime
    metadata: dict[str, Any] | None
    sources: list[SourceOut]


def memory_out(memory: Any) -> dict[str, Any]:
    """For a memory from `readable_memories`."""
    return {
        "id": str(memory.uid),
        "text": memory.text,
        "category": memory.category,
        "status": memory.status,
        "note": memory.note or None,
        "said_at": memory.said_at,
        "metadata": memory.readable_metadata,
        "sources": [
            {
                "companion": source.companion.slug if source.companion else None,
                "message": source.message.client_id if source.message else None,
                "at": source.said_at,
                "by_hand": source.session is None,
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
    q: Annotated[str, Field(description="Words that it must hold, whatever the case and accents.")] = "",
    companion: Annotated[str | None, Field(description="The slug of one who heard it.")] = None,
    notes: Annotated[bool | None, Field(description="True for notes alone, false for none.")] = None,
) -> dict[str, Any]:
    """Oldest first, with replaced ones and notes. A source's `message` is null if the line was deleted."""
    person = request.auth.person(user)
    filters = {name: value for name, value in {"category": category, "status": status}.items() if value}
    found = readable_memories(person, request.auth.view(person)).filter(**filters)
    heard_by = request.auth.companion(person, companion) if companion else None
    found = narrow_memories(found, words=q, heard_by=heard_by, notes=notes)
    return listing(paginate(found, ["id"], cursor=paging.cursor, limit=paging.limit), memory_out)


@router.post(f"{USER}/memories", response=MemoryOut)
def add_memory(request: Request, user: str, body: MemoryIn) -> dict[str, Any]:
    """Adds one by hand. Companions are told it, but it is no evidence for a consensus."""
    person = request.auth.owner(user)
    added = memories.add_memory(person, body.text, category=body.category)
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
    """Deletes it and adds the new words by hand."""
    person = request.auth.owner(user)
    corrected = memories.correct_memory(person, memories.find_memory(person, memory), body.text, category=body.category)
    return memory_out(readable_memory(person, str(corrected.uid)))


@router.delete(MEMORY, response={204: None})
def delete_memory(request: Request, user: str, memory: str) -> Status[None]:
    """Done when this answers. The lines that give it away stay in the log, and are withheld from every context."""
    person = request.auth.person(user)
    erasure.delete_memory(person, readable_memory(person, memory, request.auth.view(person)))
    return Status(204, None)


@router.post(f"{MEMORY}/still-true", response=MemoryOut)
def mark_still_true(request: Request, user: str, memory: str) -> dict[str, Any]:
    """Makes a replaced memory current again, beside the one that replaced it."""
    person = request.auth.owner(user)
    memories.mark_still_true(person, memories.find_memory(person, memory))
    return memory_out(readable_memory(person, memory))


@router.post(f"{USER}/notes", response=MemoryOut)
def add_note(request: Request, user: str, body: NoteIn) -> dict[str, Any]:
    """What a psychologist keeps, with the person's consent. Only psychologists are told it."""
    person = request.auth.person(user)
    companion = request.auth.companion(person, body.companion)
    note = memories.add_note(person, companion, kind=body.kind, text=body.text, consent=body.consent)
    return memory_out(readable_memory(person, str(note.uid), request.auth.view(person)))
