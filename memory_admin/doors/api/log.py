from datetime import date, datetime
from typing import Annotated, Any, Literal

from ninja import Field, Query, Router, Schema
from ninja.responses import Status
from pydantic import BaseModel, FailFast, StrictBool

from companions.conversations import activity, log
from companions.conversations.models import Conversation, Message, Topic
from companions.conversations.topics import mark_topic
from companions.lookups import placeholders, select
from companions.paging import paginate
from memory_admin import erasure
from memory_admin.actions.messages import receive, wait_for_lines
from memory_admin.actions.reading import search_log
from memory_admin.actions.stories import mark_story
from memory_admin.doors.api.base import USER, Listing, Moment, Paging, Request, listing

router = Router(tags=["Log"])


class LineIn(BaseModel):
    role: Literal["user", "companion"]
    text: Annotated[str, Field(description=f"Stored exactly as sent, up to {log.MAX_TEXT:,} characters.")]
    id: Annotated[str | None, Field(description="Yours, unique for the person: resending is harmless.")] = None
    at: Moment | None = None
    session: Annotated[str | None, Field(description="By default, a gap of 30 minutes starts a session.")] = None
    companion: Annotated[str | None, Field(description="Who spoke, in a group.")] = None
    speaker: Annotated[str | None, Field(description="A display name.")] = None
    kind: Literal["utterance", "action", "document"] = "utterance"
    metadata: dict[str, Any] | None = None


class MessagesIn(Schema):
    conversation: str
    companions: Annotated[list[str], FailFast()]
    messages: Annotated[list[LineIn], Field(min_length=1, max_length=log.MAX_LINES)]
    fiction: Annotated[bool, Field(description="Marks the conversation as a story, from these lines on.")] = False


class IdOut(BaseModel):
    id: str


class LineOut(BaseModel):
    id: str
    role: str
    kind: str
    speaker: str | None
    text: str
    at: datetime
    off_record: bool
    withheld: bool
    fiction: bool


class MessageOut(LineOut):
    companion: str | None
    session: str
    metadata: dict[str, Any] | None


class PlacedMessageOut(MessageOut):
    conversation: str


class DayOut(BaseModel):
    day: date
    lines: int


class ActivityOut(BaseModel):
    month: str
    days: list[DayOut]
    earlier: Annotated[str | None, Field(description="The nearest month before this one that has lines.")]
    later: str | None


class HitOut(LineOut):
    conversation: str
    rank: int
    in_window: bool


class WindowOut(BaseModel):
    start: datetime
    end: datetime


class SearchOut(BaseModel):
    window: WindowOut | None
    items: list[HitOut]
    next: None = None
    effort: Annotated[str, Field(description="`fast` also when `deep` was asked and its model cannot be had.")]


class ConversationOut(BaseModel):
    id: str
    title: str
    companions: list[str]
    last_at: datetime
    fiction: bool


class FictionIn(Schema):
    fiction: StrictBool


class TopicIn(Schema):
    pinned: bool | None = None
    done: bool | None = None


class TopicOut(BaseModel):
    id: int
    conversation: str
    phrase: str
    at: datetime
    pinned: bool
    done: bool


def _line_out(line: Message) -> dict[str, Any]:
    return {
        "id": line.client_id,
        "role": line.role,
        "kind": line.kind,
        "speaker": line.speaker or None,
        "text": line.text,
        "at": line.at,
        "off_record": line.off_record,
        "withheld": line.withheld,
        "fiction": line.fiction,
    }


def _message_out(line: Message) -> dict[str, Any]:
    return {
        **_line_out(line),
        "companion": line.companion.slug if line.companion else None,
        "session": line.session.client_id or str(line.session.uid),
        "metadata": line.metadata,
    }


def _placed_message_out(line: Message) -> dict[str, Any]:
    return {**_message_out(line), "conversation": line.conversation.client_id}


def _conversation_out(conversation: Conversation) -> dict[str, Any]:
    return {
        "id": conversation.client_id,
        "title": conversation.title,
        "companions": sorted(companion.slug for companion in conversation.cast.all()),
        "last_at": conversation.last_at,
        "fiction": conversation.fiction,
    }


def _topic_out(topic: Topic) -> dict[str, Any]:
    state = {"phrase": topic.phrase, "at": topic.at, "pinned": topic.pinned, "done": topic.done}
    return {"id": topic.pk, "conversation": topic.conversation.client_id, **state}


@router.post(f"{USER}/messages", response=Listing[IdOut])
def post_messages(request: Request, user: str, body: MessagesIn, wait: bool = False) -> dict[str, Any]:
    """Stores lines, creating the person and the conversation. `wait` answers once they are learnt from."""
    lines = [log.Line(**vars(line)) for line in body.messages]
    with request.auth.person_or_newcomer(user) as person:
        cast = request.auth.cast(person, body.companions)
        stored, ticket = receive(person, conversation=body.conversation, cast=cast, lines=lines, fiction=body.fiction)
    if wait:
        wait_for_lines(person, stored, ticket)
    return {"items": [{"id": identifier} for identifier in stored.ids]}


@router.get(f"{USER}/search", response=SearchOut)
def search(
    request: Request,
    user: str,
    q: str,
    limit: Annotated[int, Field(ge=1, le=200)] = 10,
    now: Moment | None = None,
    effort: Literal["fast", "deep"] = "fast",
) -> dict[str, Any]:
    """A time phrase sets the window and the words rank inside it. The best lines come back whole, in time order."""
    person = request.auth.person(user)
    found = search_log(person, q, limit=limit, now=now, effort=effort, view=request.auth.view(person))
    threads = {hit.message.conversation_id for hit in found.hits}
    names = {one.pk: one.client_id for one in select(Conversation, f"id IN {placeholders(threads)}", *threads)}
    window = found.window
    return {
        "window": window and {"start": window.start.astimezone(person.zone), "end": window.end.astimezone(person.zone)},
        "items": [
            {
                **_line_out(hit.message),
                "conversation": names[hit.message.conversation_id],
                "rank": hit.rank,
                "in_window": hit.in_window,
            }
            for hit in found.hits
            if hit.message.conversation_id in names
        ],
        "effort": "deep" if found.reranked else "fast",
    }


@router.get(f"{USER}/conversations", response=Listing[ConversationOut])
def list_conversations(request: Request, user: str, paging: Query[Paging]) -> dict[str, Any]:
    """Latest first."""
    conversations = request.auth.owner(user).conversations.prefetch_related("cast")
    page = paginate(conversations, ["-last_at", "-id"], cursor=paging.cursor, limit=paging.limit)
    return listing(page, _conversation_out)


@router.get(f"{USER}/conversations/{{id:conversation}}/messages", response=Listing[MessageOut])
def list_messages(request: Request, user: str, conversation: str, paging: Query[Paging]) -> dict[str, Any]:
    """In time order."""
    lines = log.find_conversation(request.auth.owner(user), conversation).messages.select_related(
        "companion", "session"
    )
    return listing(paginate(lines, ["at", "number"], cursor=paging.cursor, limit=paging.limit), _message_out)


@router.put(f"{USER}/conversations/{{id:conversation}}/fiction", response=ConversationOut)
def put_fiction(request: Request, user: str, conversation: str, body: FictionIn) -> dict[str, Any]:
    """A story teaches nothing, so what it has taught is taken back. Once it is unmarked, its lines are learnt from."""
    person = request.auth.owner(user)
    found = log.find_conversation(person, conversation)
    mark_story(person, found, body.fiction)
    return _conversation_out(found)


@router.get(f"{USER}/activity", response=ActivityOut)
def get_activity(request: Request, user: str, month: str | None = None) -> dict[str, Any]:
    """Lines a day in a month such as `2026-03`, in the person's time zone. By default, the latest month with any."""
    found = activity.month_of(request.auth.owner(user), activity.read_month(month) if month else None)
    return {
        "month": f"{found.first:%Y-%m}",
        "days": [{"day": day, "lines": lines} for day, lines in found.lines.items()],
        "earlier": found.earlier and f"{found.earlier:%Y-%m}",
        "later": found.later and f"{found.later:%Y-%m}",
    }


@router.get(f"{USER}/messages", response=Listing[PlacedMessageOut])
def list_messages_of_day(request: Request, user: str, day: str, paging: Query[Paging]) -> dict[str, Any]:
    """What was said on a day such as `2026-03-09`, in the person's time zone. In time order, without documents."""
    lines = activity.lines_of_day(request.auth.owner(user), activity.read_day(day))
    lines = lines.select_related("companion", "session", "conversation")
    return listing(paginate(lines, ["at", "number"], cursor=paging.cursor, limit=paging.limit), _placed_message_out)


@router.get(f"{USER}/messages/{{id:message}}", response=PlacedMessageOut)
def get_message(request: Request, user: str, message: str) -> dict[str, Any]:
    """One line, such as the source of a memory."""
    return _placed_message_out(log.find_message(request.auth.owner(user), message))


@router.delete(f"{USER}/messages/{{id:message}}", response={204: None})
def delete_message(request: Request, user: str, message: str) -> Status[None]:
    """Memories learnt from it stay. A resent copy stays deleted."""
    person = request.auth.owner(user)
    erasure.delete_message(person, log.find_message(person, message))
    return Status(204, None)


@router.delete(f"{USER}/conversations/{{id:conversation}}", response={204: None})
def delete_conversation(request: Request, user: str, conversation: str) -> Status[None]:
    person = request.auth.owner(user)
    erasure.delete_conversation(person, log.find_conversation(person, conversation))
    return Status(204, None)


@router.get(f"{USER}/topics", response=Listing[TopicOut])
def list_topics(request: Request, user: str, paging: Query[Paging]) -> dict[str, Any]:
    """Latest first."""
    topics = request.auth.owner(user).topics.select_related("conversation")
    return listing(paginate(topics, ["-at", "-id"], cursor=paging.cursor, limit=paging.limit), _topic_out)


@router.put(f"{USER}/topics/{{topic}}", response=TopicOut)
def put_topic(request: Request, user: str, topic: int, body: TopicIn) -> dict[str, Any]:
    """Pins a topic or marks it done. Only the person can, so a bound key cannot."""
    return _topic_out(mark_topic(request.auth.owner(user), topic, **body.model_dump()))
