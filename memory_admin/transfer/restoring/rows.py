"""The rows of our own export, checked like any other input: the file may have been edited."""

from collections.abc import Generator, Iterator
from contextlib import closing
from typing import Annotated, Any, Literal, TypeVar
from uuid import UUID

from pydantic import AwareDatetime, BaseModel, Field, ValidationError, field_validator

from collective import models as collective
from companions.accounts.models import Category
from companions.accounts.validation import EARLIEST, LATEST, MAX_ID, check_metadata
from companions.conversations.cast import MAX_CAST, MAX_PERSONA
from companions.conversations.log import MAX_TEXT
from companions.conversations.readers.archive import Source
from companions.conversations.readers.items import Notice, Pause, Skipped, storable
from companions.conversations.readers.own import Sections
from companions.conversations.readers.problems import TooLarge, gettext_noop
from companions.errors import Invalid
from companions.language.time_phrases import windows

MAX_COMPANIONS = 1000
MAX_CONVERSATIONS = 200_000
MAX_LINKS = 200_000

Id = Annotated[str, Field(min_length=1, max_length=MAX_ID)]
Text = Annotated[str, Field(min_length=1, max_length=MAX_TEXT)]
Time = Annotated[AwareDatetime, Field(ge=EARLIEST, lt=LATEST)]
FarTime = Annotated[AwareDatetime, Field(ge=windows.EARLIEST, le=windows.LATEST)]
Count = Annotated[int, Field(ge=0, lt=2**31 - 1)]
Hexadecimal = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
Cast = Annotated[list[Id], Field(max_length=MAX_CAST)]


class Start(BaseModel):
    exported_at: str


class Settings(BaseModel):
    name: Annotated[str, Field(max_length=200)] = ""
    memory_enabled: bool = True
    timezone: str = "UTC"
    language: str = ""


class Companion(BaseModel):
    id: Id
    slug: Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")]
    name: Annotated[str, Field(max_length=100, pattern=r"\S")]
    kind: Literal["companion", "agent", "psychologist"]
    persona: Annotated[str, Field(max_length=MAX_PERSONA)] = ""
    own: bool
    retired: bool = False
    confidential: bool = False
    fiction: bool = False


class Conversation(BaseModel):
    id: Id
    title: Annotated[str, Field(max_length=255)] = ""
    companions: Annotated[Cast, Field(min_length=1)]
    created_at: Time
    last_at: Time | None = None
    fiction: bool = False


class EmptyConversation(Conversation):
    """Any other is made with its first line."""

    cast: list[Companion]


class _WithMetadata(BaseModel):
    metadata: dict[str, Any] | None = None

    @field_validator("metadata")
    @classmethod
    def _storable(cls, metadata: dict[str, Any] | None) -> dict[str, Any] | None:
        try:
            check_metadata("metadata", metadata)
        except Invalid:
            raise ValueError from None
        return metadata


class Message(_WithMetadata):
    id: Id
    thread: Conversation
    cast: list[Companion]
    session: UUID
    session_name: Annotated[str, Field(max_length=MAX_ID)] = ""
    session_fiction: bool | None = None
    role: Literal["user", "companion"]
    kind: Literal["utterance", "action", "document"]
    companion: Id | None = None
    speaker: Annotated[str, Field(max_length=100)] = ""
    text: Text
    at: Time
    off_record: bool
    withheld: bool
    fiction: bool = False
    to_learn: bool = False
    tells_a_change: bool = False


class Topic(BaseModel):
    message: Id
    phrase: Annotated[str, Field(max_length=200)]
    pinned: bool
    done: bool


class Observation(BaseModel):
    companion: Id | None
    session: UUID | None
    cast: Cast = []
    message: Id | None = None
    message_number: int | None = None
    text: Text
    origin: Annotated[str, Field(max_length=MAX_ID)] = ""
    said_at: Time
    superseded: bool
    imported_at: Time | None = None


class Memory(_WithMetadata):
    id: UUID
    text: Text
    category: Category
    status: Literal["current", "replaced"]
    note: Literal["", "goal", "exercise", "helps"]
    frame: dict[str, Any] = {}
    said_at: Time
    contradicted_at: Time | None = None
    reason: Literal["", "contradicted", "ended", "forgotten"] = ""
    private: bool = False
    confirmed_at: Time | None = None
    opened_at: Time | None = None
    # A plan's dates are worked out from its words, and can lie beyond any time that may be given.
    starts_at: FarTime | None = None
    ends_at: FarTime | None = None
    expires_at: FarTime | None = None
    created_at: Time
    replaced_by: UUID | None = None
    ended_by: Id | None = None
    coexists_with: list[UUID] = []
    observations: Annotated[list[Observation], Field(min_length=1)]
    companions: Any


class Link(BaseModel):
    """Comes after all the memories, since it may point at a later one."""

    memory: UUID
    replaced_by: UUID | None
    coexists_with: list[UUID]


class Request(BaseModel):
    message: Id
    kind: Literal["remember", "skip", "forget", "avoid", "secret"]
    withdrawn: bool
    memories: Annotated[list[UUID], Field(max_length=10_000)]


class DeletionSecret(BaseModel):
    secret: Hexadecimal


class DeletedId(BaseModel):
    digest: Hexadecimal
    # False in an export of the first release.
    keyed: bool


class Declaration(BaseModel):
    companion: Companion
    kind: str
    term: Id
    other: Id


class Witness(BaseModel):
    companion: Id | None
    session: UUID
    at: Time


class Fact(BaseModel):
    id: int
    memory: UUID | None
    category: Category
    status: collective.Fact.Status
    reason: collective.Fact.Reason | Literal[""]
    confidence: Annotated[float, Field(ge=0, le=1)]
    evidence: list[Witness]
    sessions: Count
    first_confirmed: Time
    last_confirmed: Time
    promoted_at: Time
    invalidated_at: Time | None


class Profile(BaseModel):
    version: Annotated[int, Field(ge=1, lt=2**30)]
    facts: list[int]
    prose: Annotated[str, Field(max_length=MAX_TEXT)] = ""
    created_at: Time


class Details(BaseModel):
    """Numbers and labels only: the trace holds none of the person's words."""

    confidence: Annotated[float, Field(ge=0, le=1)] | None = None
    sessions: Count | None = None
    version: Count | None = None
    reason: collective.Fact.Reason | None = None
    kind: Literal["incremental", "deep"] | None = None
    counts: dict[collective.TraceEntry.Event | Literal["checked"], Count] | None = None
    duration_ms: Annotated[float, Field(ge=0, lt=1e12)] | None = None


class TraceEntry(BaseModel):
    event: collective.TraceEntry.Event
    fact: int | None
    details: Details
    at: Time


Row = TypeVar("Row", bound=BaseModel)


def read(source: Source) -> Iterator[Any]:
    """Rows in an order in which each can be stored, with what they refer to attached."""
    with closing(Sections(source)) as sections:
        yield Start(exported_at=ascii(sections.value("exported_at"))[:100])
        settings = list(_checked(Settings, sections.value("person")))
        companions: dict[str, Companion] = {}
        yield from _listed(companions, Companion, sections.rows("companions"), MAX_COMPANIONS)
        empty = yield from _messages(sections, companions)
        for raw in sections.rows("topics"):
            marked = isinstance(raw, dict) and (raw.get("pinned") or raw.get("done"))
            yield from _checked(Topic, raw) if marked else [Pause()]
        yield from _memories(sections, companions)
        for raw in sections.rows("requests"):
            yield from _checked(Request, raw)
        # After the memories: a corrected one lives on under an id that is listed as deleted.
        keyed = False
        for secret in sections.rows("deletion_secrets"):
            keyed = True
            yield from _checked(DeletionSecret, {"secret": secret})
        for digest in sections.rows("deleted_ids"):
            yield from _checked(DeletedId, {"digest": digest, "keyed": keyed})
        yield from companions.values()
        for thread in empty:
            cast = [companions.get(handle) for handle in thread.companions]
            yield from _checked(EmptyConversation, thread.model_dump(), cast=cast)
        for raw in sections.rows("declarations"):
            yield from _checked(Declaration, raw, companion=companions.get(_reference(raw, "companion")))
        for name, model in (("facts", Fact), ("profiles", Profile), ("trace", TraceEntry)):
            for raw in sections.rows(name):
                yield from _checked(model, raw)
        yield from settings
        sections.finish()


def _messages(sections: Sections, companions: dict[str, Companion]) -> Generator[Any, None, list[Conversation]]:
    """Returns the conversations that have none."""
    conversations: dict[str, Conversation] = {}
    yield from _listed(conversations, Conversation, sections.rows("conversations"), MAX_CONVERSATIONS)
    empty = dict(conversations)
    for raw in sections.rows("messages"):
        thread = conversations.get(_reference(raw, "conversation"))
        empty.pop(thread.id if thread else "", None)
        cast = [companions.get(handle) for handle in thread.companions] if thread else []
        yield from _checked(Message, raw, thread=thread, cast=cast)
    return list(empty.values())


def _memories(sections: Sections, companions: dict[str, Companion]) -> Iterator[Any]:
    links: list[Link] = []
    for raw in sections.rows("memories"):
        for row in _checked(Memory, raw, companions=companions):
            if isinstance(row, Memory) and (row.replaced_by or row.coexists_with) and len(links) < MAX_LINKS:
                links.append(Link(memory=row.id, replaced_by=row.replaced_by, coexists_with=row.coexists_with[:100]))
            yield row
    yield from links


def _listed(by_id: dict[str, Any], model: type[Row], rows: Iterator[Any], most: int) -> Iterator[Any]:
    for raw in rows:
        for row in _checked(model, raw):
            if isinstance(row, Companion | Conversation):
                by_id[row.id] = row
                yield Pause()
            else:
                yield row
        if len(by_id) > most:
            raise TooLarge(gettext_noop("The export lists too many companions or conversations."))


def _reference(raw: Any, name: str) -> str:
    return storable(raw[name])[0] if isinstance(raw, dict) and isinstance(raw.get(name), str) else ""


def _checked(model: type[Row], raw: Any, **attached: Any) -> Iterator[Row | Skipped | Notice]:
    replaced: list[int] = []
    try:
        row = model.model_validate(_cleaned(raw, replaced) | attached) if isinstance(raw, dict) else None
    except (ValidationError, RecursionError, OverflowError):
        row = None
    if row and sum(replaced):
        yield Notice("replaced_characters", sum(replaced))
    yield row or Skipped("malformed")


def _cleaned(value: Any, replaced: list[int]) -> Any:
    if isinstance(value, str):
        value, count = storable(value)
        replaced.append(count)
    elif isinstance(value, list):
        return [_cleaned(entry, replaced) for entry in value]
    elif isinstance(value, dict):
        return {_cleaned(key, replaced): _cleaned(entry, replaced) for key, entry in value.items()}
    return value
