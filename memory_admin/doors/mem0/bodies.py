"""What the client sends. A field that is not here is refused, since ignoring it would change what was asked."""

from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from companions.accounts.validation import check_metadata
from companions.conversations.log import MAX_LINES, Line
from companions.conversations.models import Message
from companions.errors import Invalid
from companions.language.llm.content import text_of
from memory_admin.actions.runs.changing import Change
from memory_admin.doors.times import read_expiry, read_moment

B = TypeVar("B", bound=BaseModel)
ROLES = {"user": Message.Role.USER, "assistant": Message.Role.COMPANION}
MAX_BATCH = 1000


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")

    # These choose among the hosted service's tenants and reply formats, of which there is one here.
    org_id: Any = None
    project_id: Any = None
    version: Any = None
    output_format: Any = None
    # Which of mem0's own tools is calling, for its statistics.
    source: Any = None


class Said(BaseModel):
    role: str
    content: Any = None
    name: str | None = None


class Add(Body):
    messages: Annotated[list[Said], Field(min_length=1, max_length=MAX_LINES)]
    user_id: Any = None
    agent_id: Any = None
    run_id: Any = None
    filters: dict[str, Any] | None = None
    metadata: dict[str, Any] | None = None
    infer: bool = True
    timestamp: Any = None
    async_mode: Any = None
    expiration_date: Any = None
    fiction: bool = False

    def lines(self) -> list[Line]:
        at = read_moment("timestamp", self.timestamp)
        check_metadata("metadata", self.metadata)
        return [
            Line(ROLES[said.role], text, at=at, speaker=said.name, metadata=self.metadata)
            for said in self.messages
            if said.role in ROLES and (text := text_of(said.content)).strip()
        ]


class Read(Body):
    filters: dict[str, Any] | None = None
    categories: list[str] | None = None
    metadata: dict[str, Any] | None = None
    start_date: str | None = None
    end_date: str | None = None
    fields: list[str] | None = None
    show_expired: bool = False
    # A replaced memory is never given.
    latest_only: bool = True

    def conditions(self) -> list[dict[str, Any]]:
        given = [
            self.filters,
            self.categories and {"categories": {"in": self.categories}},
            self.metadata and {"metadata": self.metadata},
            self.start_date and {"created_at": {"gte": self.start_date}},
            self.end_date and {"created_at": {"lte": self.end_date}},
        ]
        return [condition for condition in given if isinstance(condition, dict)]


class Listing(Read):
    page: Annotated[int, Field(ge=1, le=1_000_000)] = 1
    page_size: Annotated[int, Field(ge=1, le=1000)] = 100


class Search(Read):
    query: Annotated[str, Field(min_length=1)]
    top_k: Annotated[int, Field(ge=1, le=1000)] = 10
    threshold: Annotated[float, Field(ge=0, le=1)] = 0.1
    reference_date: Any = None
    # There is one ranking, by meaning and by words together.
    rerank: bool = False
    keyword_search: bool = False


class Update(Body):
    text: str | None = None
    metadata: dict[str, Any] | None = None
    timestamp: Any = None
    expiration_date: Any = None

    def change_to(self, memory_id: str, place: str = "") -> Change:
        return Change(
            memory_id=memory_id,
            text=self.text,
            metadata=self.metadata,
            at=read_moment(f"{place}timestamp", self.timestamp),
            sets_expiry="expiration_date" in self.model_fields_set,
            expires_at=read_expiry(f"{place}expiration_date", self.expiration_date),
        )


class NamedUpdate(Update):
    memory_id: str


class Updates(Body):
    memories: Annotated[list[NamedUpdate], Field(max_length=MAX_BATCH)]


class Named(BaseModel):
    """Its other fields change nothing about a deletion, so they may stay."""

    memory_id: str


class Deletions(Body):
    memories: Annotated[list[Named], Field(max_length=MAX_BATCH)]


def read(shape: type[B], body: dict[str, Any]) -> B:
    try:
        return shape.model_validate(body)
    except ValidationError as error:
        first = error.errors()[0]
        unsupported = first["type"] == "extra_forbidden"
        raise Invalid(
            ".".join(map(str, first["loc"])) or "body", "This is not supported." if unsupported else first["msg"]
        ) from None
