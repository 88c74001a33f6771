from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Annotated, Any, Literal

from django.http import StreamingHttpResponse, UnreadablePostError
from django.utils.translation import gettext as _
from ninja import Field, Query, Router, Schema
from ninja.responses import Status
from pydantic import BaseModel

from companions.conversations.readers import archive
from companions.errors import Invalid
from companions.paging import paginate
from memory_admin.actions.imports import mark_stories, start_import, wait_for_import
from memory_admin.doors.api.base import USER, Listing, Paging, Request, listing
from memory_admin.queue import spool
from memory_admin.queue.jobs import Ticket
from memory_admin.transfer import importing, undoing, uploads
from memory_admin.transfer.download import export_response
from memory_admin.transfer.models import Import
from memory_admin.transfer.report import report_of

router = Router(tags=["Import and export"])

FILE_BODY = {
    "requestBody": {
        "required": True,
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}


class OptionsIn(Schema):
    wait: bool = False
    format: Annotated[str, Field(description="Overrides detection.")] = ""
    encoding: str = ""
    date_order: Literal["", "day-first", "month-first"] = ""
    file_user: Annotated[str, Field(description="Which user of a mem0 file to import.")] = ""
    speaker: Annotated[str, Field(description="The person's name among the file's speakers.")] = ""
    fiction: Annotated[bool | None, Field(description="Whether its chats are stories. Unset, role-play is.")] = None

    def choices(self) -> uploads.Choices:
        return uploads.Choices(**self.model_dump(exclude={"companion", "wait"}))


class ImportIn(OptionsIn):
    companion: Annotated[str, Field(description="Whom to file it under. Our own export and memories need none.")] = ""
    name: Annotated[str, Field(description="The file's name.")] = ""


class StoriesIn(Schema):
    fiction: bool


class QuestionOut(BaseModel):
    option: Literal["speaker", "file_user", "date_order"]
    choices: list[str]


class ReasonOut(BaseModel):
    reason: str
    count: int
    detail: str


class ImportOut(BaseModel):
    id: str
    format: str
    state: Literal["running", "done", "failed", "cancelled"]
    progress: float
    conversations: int
    messages: int
    attachments: int
    memories: Annotated[int, Field(description="New memories that the file held as memories.")]
    learnt: Annotated[int, Field(description="Memories that rest on the import now, wholly or in part.")]
    skipped: list[ReasonOut]
    notices: list[ReasonOut]
    error: str | None
    question: QuestionOut | None
    created_at: datetime
    ended_at: datetime | None
    undone_at: datetime | None


@router.get(f"{USER}/export", response=dict[str, Any])
def export_person(request: Request, user: str) -> StreamingHttpResponse:
    """Everything held about the person, as one streamed document that can be imported again."""
    return export_response(request.auth.owner(user))


@router.post(f"{USER}/imports", response={200: ImportOut, 202: ImportOut}, openapi_extra=FILE_BODY)
def create_import(request: Request, user: str, query: Query[ImportIn]) -> Status[dict[str, Any]]:
    """The file is the body. Counts are of what is new. Creates the person."""
    job, ticket = start_import(request.auth, user, _body(request), companion=query.companion, choices=query.choices())
    return _started(job, ticket, wait=query.wait)


def _started(job: Import, ticket: Ticket, *, wait: bool) -> Status[dict[str, Any]]:
    return Status(200, report_of(wait_for_import(job, ticket))) if wait else Status(202, report_of(job))


def _body(request: Request) -> Iterator[bytes]:
    length = request.headers.get("Content-Length", "")
    expected = int(length) if length.isdecimal() else 0
    if expected > archive.MAX_BYTES:
        raise archive.too_large()
    if request.content_type == "multipart/form-data":
        if len(request.FILES) != 1:
            raise Invalid("file", _("Send one file."))
        for file in request.FILES.values():
            yield from file.chunks()  # type: ignore[union-attr]
        return
    with suppress(UnreadablePostError):
        while chunk := request.read(spool.CHUNK_BYTES):
            expected -= len(chunk)
            yield chunk
    if expected > 0:
        raise Invalid("file", _("The upload was cut off. Send it again."))


@router.get(f"{USER}/imports", response=Listing[ImportOut])
def list_imports(request: Request, user: str, paging: Query[Paging]) -> dict[str, Any]:
    imports = request.auth.owner(user).imports.all()
    return listing(paginate(imports, ["-id"], cursor=paging.cursor, limit=paging.limit), report_of)


@router.get(f"{USER}/imports/{{id:job}}", response=ImportOut)
def get_import(request: Request, user: str, job: str) -> dict[str, Any]:
    return report_of(importing.find_import(request.auth.owner(user), job))


@router.delete(f"{USER}/imports/{{id:job}}", response=ImportOut)
def cancel_import(request: Request, user: str, job: str) -> dict[str, Any]:
    """Stops it, and removes the uploaded file. What was imported stays."""
    person = request.auth.owner(user)
    found = importing.find_import(person, job)
    importing.cancel(person, found)
    return report_of(found)


@router.post(f"{USER}/imports/{{id:job}}/answer", response={200: ImportOut, 202: ImportOut})
def answer_import(request: Request, user: str, job: str, query: Query[OptionsIn]) -> Status[dict[str, Any]]:
    """Goes on with one that stopped on a `question`, with these options and no second upload."""
    person = request.auth.owner(user)
    found = importing.find_import(person, job)
    return _started(found, uploads.answer(person, found, query.choices()), wait=query.wait)


@router.put(f"{USER}/imports/{{id:job}}/fiction", response=ImportOut)
def put_import_fiction(request: Request, user: str, job: str, body: StoriesIn) -> dict[str, Any]:
    """Makes stories of its conversations, or learns from them after all."""
    person = request.auth.owner(user)
    found = importing.find_import(person, job)
    mark_stories(person, found, story=body.fiction)
    return report_of(found)


@router.post(f"{USER}/imports/{{id:job}}/undo", response=ImportOut)
def undo_import(request: Request, user: str, job: str) -> dict[str, Any]:
    """Removes its lines and the memories that rested on it alone. The file can then be imported afresh."""
    person = request.auth.owner(user)
    found = importing.find_import(person, job)
    undoing.undo(person, found)
    return report_of(found)
