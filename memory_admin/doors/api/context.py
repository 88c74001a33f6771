from datetime import datetime
from typing import Annotated, Any, Literal

from ninja import Field, Router, Schema
from pydantic import BaseModel

from companions.conversations.psychologists import instructions_for
from memory_admin.context import DEFAULT_TOKENS, MIN_TOKENS, audience_for, build_context, write_opener
from memory_admin.context.follow_ups import FollowUp, follow_ups
from memory_admin.doors.api.base import USER, Listing, Moment, Request

router = Router(tags=["Context"])


class ContextIn(Schema):
    companion: str
    conversation: str
    text: Annotated[str, Field(description="What the person just said.")]
    companions: Annotated[list[str] | None, Field(description="The cast, if this is a new group chat.")] = None
    now: Moment | None = None
    max_tokens: Annotated[int, Field(ge=MIN_TOKENS, le=1_000_000)] = DEFAULT_TOKENS
    priming: Annotated[bool, Field(description="Add the words that the person links with those of the text.")] = False


class ItemOut(BaseModel):
    text: str
    at: datetime | None
    source: dict[str, Any]


class ContextOut(BaseModel):
    prompt: Annotated[str, Field(description="One delimited block, to go into the system prompt.")]
    instructions: Annotated[str, Field(description="The companion's persona, and a psychologist's duty of care.")]
    parts: dict[str, list[ItemOut]]
    tokens: Annotated[int, Field(description="A cautious estimate.")]
    truncated: bool


class OpenerIn(Schema):
    companion: str
    now: Moment | None = None


class OpenerOut(BaseModel):
    text: str


class FollowUpOut(BaseModel):
    memory: str
    text: str
    phase: Literal["coming", "under way", "just past"]
    said_at: datetime
    starts_at: datetime
    ends_at: datetime


@router.post(f"{USER}/context", response=ContextOut)
def get_context(request: Request, user: str, body: ContextIn) -> dict[str, Any]:
    """What this companion should know for this turn. It stores nothing; you supply the live chat history."""
    person = request.auth.person(user)
    companion = request.auth.companion(person, body.companion)
    if body.companions:
        request.auth.cast(person, body.companions)
    audience = audience_for(person, companion, conversation=body.conversation, companions=body.companions, now=body.now)
    context = build_context(audience, body.text, max_tokens=body.max_tokens, priming=body.priming)
    return {
        "prompt": context.prompt,
        "instructions": instructions_for(companion),
        "parts": {
            part: [{"text": item.text, "at": item.at, "source": item.source} for item in items]
            for part, items in context.parts.items()
        },
        "tokens": context.tokens,
        "truncated": context.truncated,
    }


@router.post(f"{USER}/openers", response=OpenerOut)
def get_opener(request: Request, user: str, body: OpenerIn) -> dict[str, str]:
    """A first message, from the memory list alone. It is not logged, and the next one opens with something else."""
    person = request.auth.person(user)
    audience = audience_for(person, request.auth.companion(person, body.companion), now=body.now)
    return {"text": write_opener(audience)}


@router.get(f"{USER}/follow-ups", response=Listing[FollowUpOut])
def list_follow_ups(request: Request, user: str, companion: str, now: Moment | None = None) -> dict[str, Any]:
    """What this companion could ask about: what is just past, under way, or coming within a week. Best first."""
    person = request.auth.person(user)
    found = follow_ups(audience_for(person, request.auth.companion(person, companion), now=now))
    return {"items": [_follow_up_out(one) for one in found]}


def _follow_up_out(one: FollowUp) -> dict[str, Any]:
    memory = one.memory
    times = {"said_at": memory.said_at, "starts_at": memory.dates.starts_at, "ends_at": memory.dates.ends_at}
    return {"memory": str(memory.uid), "text": memory.fact.text, "phase": one.phase, **times}
