from datetime import datetime
from typing import Annotated, Any

from ninja import Field, Router, Schema
from pydantic import BaseModel

from companions.conversations.psychologists import instructions_for
from memory_admin.context import DEFAULT_TOKENS, MIN_TOKENS, audience_for, build_context, write_opener
from memory_admin.doors.api.base import USER, Moment, Request

router = Router(tags=["Context"])


class ContextIn(Schema):
    companion: str
    conversation: str
    text: Annotated[str, Field(description="What the person just said.")]
    companions: Annotated[list[str] | None, Field(description="The cast, if this is a new group chat.")] = None
    now: Moment | None = None
    max_tokens: Annotated[int, Field(ge=MIN_TOKENS, le=1_000_000)] = DEFAULT_TOKENS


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


class OpenerOut(BaseModel):
    text: str


@router.post(f"{USER}/context", response=ContextOut)
def get_context(request: Request, user: str, body: ContextIn) -> dict[str, Any]:
    """What this companion should know for this turn. It stores nothing; you supply the live chat history."""
    person = request.auth.person(user)
    companion = request.auth.companion(person, body.companion)
    if body.companions:
        request.auth.cast(person, body.companions)
    audience = audience_for(person, companion, conversation=body.conversation, companions=body.companions)
    context = build_context(audience, body.text, now=body.now, max_tokens=body.max_tokens)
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
    """A first message, from the memory list alone. It is not logged."""
    person = request.auth.person(user)
    return {"text": write_opener(audience_for(person, request.auth.companion(person, body.companion)))}
