"""A companion's reply, whole or as it is written. Someone is waiting, so a failure is told and not retried."""

import json
from collections.abc import AsyncGenerator, Sequence
from typing import Any

from companions.language.llm.client import Endpoint, async_client, sync_client
from companions.language.llm.content import text_of
from companions.language.llm.reading import ReasoningFilter, storable, without_reasoning
from companions.language.llm.trouble import Trouble, as_trouble, check_answer

LONGEST_REPLY = 50_000


def complete(endpoint: Endpoint, messages: Sequence[Any], **options: Any) -> tuple[str, str]:
    """One call. Gives the text without its reasoning, and why it ended."""
    with as_trouble():
        completions = sync_client(endpoint).chat.completions.with_raw_response
        answer = completions.create(model=endpoint.model, messages=messages, **options).http_response.json()
        check_answer(answer)
        choice = answer["choices"][0]
        return storable(without_reasoning(text_of(choice["message"].get("content")))), choice.get("finish_reason")


def whole_reply(endpoint: Endpoint, messages: Sequence[Any]) -> str:
    if text := complete(endpoint, messages)[0]:
        return text[:LONGEST_REPLY]
    raise Trouble("unreadable")


async def streamed_reply(endpoint: Endpoint, messages: Sequence[Any]) -> AsyncGenerator[str, None]:
    """Closing the generator, or cancelling its reader, hangs up on the server."""
    reasoning, length = ReasoningFilter(), 0
    with as_trouble():
        completions = async_client(endpoint).chat.completions
        async with await completions.create(model=endpoint.model, messages=messages, stream=True) as stream:
            if stream.response.headers.get("content-type", "").startswith("application/json"):
                check_answer(json.loads(await stream.response.aread()))
            async for chunk in stream:
                delta = chunk.choices[0].delta if chunk.choices else None
                if delta and (piece := reasoning.feed(storable(text_of(delta.content)))[: LONGEST_REPLY - length]):
                    length += len(piece)
                    yield piece
                if length >= LONGEST_REPLY:
                    break
    if not length:
        raise Trouble("unreadable")
