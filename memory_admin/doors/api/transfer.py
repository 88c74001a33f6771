from collections.abc import Iterator
from contextlib import nullcontext, suppress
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
from memory_admin.doors.api.base import USER, Listing, Paging, Request, listing
from memory_admin.queue import spool
from memory_admin.transfer import importing
from memory_admin.transfer.download import export_response
from memory_admin.transfer.newcomers import person_for_upload
from memory_admin.transfer.report import error_of, report_of
from memory_admin.work.waiting import wait_for

router = Router(tags=["Import and export"])

FILE_BODY = {
    "requestBody": {
        "required": True,
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}


class ImportIn(Schema):
    companion: Annotated[str, Field(description="Whom to file it under. Our own export and mem0 need none.")] = ""
    wait: bool = False
    name: Annotated[str, Field(description="The file's name.")] = ""
    format: Annotated[str, Field(description="Overrides detection.")] = ""
    encoding: str = ""
    date_order: Literal["", "day-first", "month-first"] = ""
    file_user: Annotated[str, Field(description="Which user of a mem0 file to import.")] = ""
    speaker: Annotated[str, Field(description="The person's name among the file's speakers.")] = ""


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
    memories: int
    skipped: list[ReasonOut]
    notices: list[ReasonOut]
    error: str | None
    created_at: datetime
    ended_at: datetime | None


@router.get(f"{USER}/export", response=dict[str, Any])
def export_person(request: Request, user: str) -> StreamingHttpResponse:
    """Everything held about the person, as one streamed document that can be imported again."""
    return export_response(request.auth.owner(user))


@router.post(f"{USER}/imports", response={200: ImportOut, 202: ImportOut}, openapi_extra=FILE_BODY)
def create_import(request: Request, user: str, query: Query[ImportIn]) -> Status[dict[str, Any]]:
    """The file is the body. Counts are of what is new. Creates the person."""
    caller = request.auth
    trusted = caller.key.person_id is None
    with person_for_upload(caller.organization_id(), user) if trusted else nullcontext(caller.owner(user)) as person:
        job, ticket = importing.start(
            person,
            _body(request),
            companion=importing.named_companion(person, query.companion),
            choices=importing.Choices(**query.model_dump(exclude={"companion", "wait"})),
            trusted=trusted,
        )
    if not query.wait:
        return Status(202, report_of(job))
    wait_for(ticket, to_the_end=True)
    job = importing.find_import(person, str(job.uid))
    if job.problem:
        raise Invalid("file", error_of(job))
    return Status(200, report_of(job))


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
