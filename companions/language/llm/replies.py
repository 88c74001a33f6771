"""A companion's reply, whole or as it is written. Someone is waiting, so a failure is told and not retried."""

from collections.abc import AsyncGenerator, Sequence
from typing import Any

from companions.language.llm.client import Endpoint, async_client, sync_client
from companions.language.llm.reading import ReasoningFilter, storable, without_reasoning
from companions.language.llm.trouble import Trouble, as_trouble

LONGEST_REPLY = 50_000


def whole_reply(endpoint: Endpoint, messages: Sequence[Any]) -> str:
    with as_trouble():
        answer = sync_client(endpoint).chat.completions.create(model=endpoint.model, messages=messages)
        if text := storable(without_reasoning(answer.choices[0].message.content or "")):
            return text[:LONGEST_REPLY]
    raise Trouble("unreadable")


async def streamed_reply(endpoint: Endpoint, messages: Sequence[Any]) -> AsyncGenerator[str, None]:
    """Closing the generator, or cancelling its reader, hangs up on the server."""
    reasoning, length = ReasoningFilter(), 0
    with as_trouble():
        completions = async_client(endpoint).chat.completions
        async with await completions.create(model=endpoint.model, messages=messages, stream=True) as stream:
            async for chunk in stream:
                delta = chunk.choices[0].delta if chunk.choices else None
                if delta and (piece := reasoning.feed(storable(delta.content or ""))[: LONGEST_REPLY - length]):
                    length += len(piece)
                    yield piece
                if length >= LONGEST_REPLY:
                    break
    if not length:
        raise Trouble("unreadable")
