from dataclasses import asdict
from typing import Annotated, Any, Literal

from ninja import Field, Query, Router, Schema
from ninja.responses import Status
from pydantic import BaseModel

from companions.associations import declarations
from companions.associations.lookup import Associated, DormantWord, Hop
from companions.associations.models import Declaration
from companions.paging import paginate
from memory_admin.actions.associations import read_associations, read_declarations, read_overview, retract_declaration
from memory_admin.doors.api.base import USER, Listing, Paging, Request, listing

router = Router(tags=["Associations"])
DECLARATIONS = f"{USER}/associations/declarations"


class AssociationsOut(BaseModel):
    term: Annotated[str | None, Field(description="The word under which the term is known, or null.")]
    primed: list[str]
    links: Annotated[list[Associated], Field(description="The primed words, each with its confidence and path.")]
    dormant: list[DormantWord]
    confidence: Annotated[float | None, Field(description="Between `term` and `other`; null without `other`.")]
    path: list[Hop]
    catching_up: Annotated[bool, Field(description="An import or a rebuild is under way, so links may be missing.")]


class CountsOut(BaseModel):
    lines: int
    terms: int
    links: int
    bridges: int
    dormant: int
    commonest: Annotated[list[str], Field(description="The main subjects: words that are said often, less small talk.")]
    catching_up: bool


class DeclarationIn(Schema):
    companion: str
    kind: Literal["relation", "synonym"] = "relation"
    term: str
    other: str


class DeclarationOut(BaseModel):
    id: int
    kind: str
    term: str
    other: str


def declaration_out(declaration: Declaration) -> dict[str, Any]:
    return {"id": declaration.pk, "kind": declaration.kind, "term": declaration.word, "other": declaration.other_word}


@router.get(f"{USER}/associations", response=AssociationsOut)
def get_associations(
    request: Request, user: str, companion: str, term: str, other: str | None = None, limit: int = 10
) -> dict[str, Any]:
    """What a term brings to one companion's mind: observed words (confidence 1), then inferred ones (0.5 a bridge)."""
    person = request.auth.person(user)
    hearer = request.auth.companion(person, companion)
    answer = read_associations(person, hearer, term, other=other, limit=limit, view=request.auth.view(person))
    return {**asdict(answer), "primed": answer.primed}


@router.get(f"{USER}/associations/counts", response=CountsOut)
def count_associations(request: Request, user: str, companion: str) -> dict[str, Any]:
    person = request.auth.person(user)
    whole = read_overview(person, request.auth.companion(person, companion), view=request.auth.view(person))
    return {**whole.counts._asdict(), "commonest": whole.subjects, "catching_up": whole.catching_up}


@router.get(DECLARATIONS, response=Listing[DeclarationOut])
def list_declarations(request: Request, user: str, companion: str, paging: Query[Paging]) -> dict[str, Any]:
    person = request.auth.person(user)
    hearer = request.auth.companion(person, companion)
    rows = read_declarations(person, hearer, view=request.auth.view(person))
    return listing(paginate(rows, ["id"], cursor=paging.cursor, limit=paging.limit), declaration_out)


@router.post(DECLARATIONS, response=DeclarationOut)
def declare(request: Request, user: str, body: DeclarationIn) -> dict[str, Any]:
    """Relates two words for good, or makes `term` another name for `other`. Sending it again changes nothing."""
    person = request.auth.person(user)
    hearer = request.auth.companion(person, body.companion)
    return declaration_out(declarations.declare(person, hearer, kind=body.kind, term=body.term, other=body.other))


@router.delete(f"{DECLARATIONS}/{{declaration}}", response={204: None})
def retract(request: Request, user: str, declaration: int) -> Status[None]:
    retract_declaration(request.auth, user, declaration)
    return Status(204, None)
