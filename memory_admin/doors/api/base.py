"""What all routes share: the caller, and the shapes of lists and errors."""

import re
from collections.abc import Callable
from typing import Annotated, Any, Generic, TypeVar
from urllib.parse import quote, unquote

from django.db.models import Model
from django.http import HttpRequest
from django.urls import register_converter
from ninja import Field, Schema
from ninja.security import HttpBearer
from pydantic import AwareDatetime, BaseModel, BeforeValidator

from companions.paging import Page
from memory_admin.actions.access import Caller, caller_for

T = TypeVar("T")
M = TypeVar("M", bound=Model)


class Segment:
    """An id of the client's. `asgi.py` leaves its slashes and percent signs escaped, so that it stays one segment."""

    regex = "[^/]+"

    def to_python(self, value: str) -> str:
        return unquote(value)

    def to_url(self, value: str) -> str:
        return quote(value, safe="")


register_converter(Segment, "id")
USER = "/users/{id:user}"


def _iso_only(value: Any) -> Any:
    """Pydantic would read any number as a Unix time. A space before the offset is a plus that was not escaped."""
    if not isinstance(value, str) or not re.match(r"\d{4}-\d\d-\d\d", value):
        raise ValueError("give an ISO 8601 time with its offset, such as 2026-03-09T16:10:00+01:00")
    return re.sub(r"(?<=:\d\d) (?=\d\d:?\d\d$)", "+", value)


Moment = Annotated[AwareDatetime, BeforeValidator(_iso_only)]


class Request(HttpRequest):
    auth: Caller


class KeyAuth(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> Caller | None:
        return caller_for(token)


class Paging(Schema):
    limit: Annotated[int, Field(ge=1, le=200)] = 50
    cursor: Annotated[str | None, Field(description="The `next` of the page before.")] = None


class Listing(BaseModel, Generic[T]):
    items: list[T]
    next: str | None = None


def listing(page: Page[M], shape: Callable[[M], Any]) -> dict[str, Any]:
    return {"items": [shape(item) for item in page.items], "next": page.next}
