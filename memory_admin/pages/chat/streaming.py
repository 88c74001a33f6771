"""Replies as they are written, one JSON object a line: `speaker`, then `text`s; at the end `error` or `done`."""

import json
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import aclosing
from typing import Any, TypeVar

from asgiref.sync import sync_to_async
from django.conf import settings
from django.http import StreamingHttpResponse
from django.utils import translation
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from companions.accounts.guards import PersonRequest, signed_in
from companions.conversations.models import Companion, Message
from companions.errors import Refusal, Unavailable
from companions.language.llm import Endpoint, Trouble, configured
from companions.language.llm.replies import streamed_reply
from memory_admin.pages.chat import turns
from memory_admin.pages.chat.thread import Thread, find_thread
from memory_admin.queue.llm import release_connection, report

T = TypeVar("T")


@require_POST
@signed_in
def stream(request: PersonRequest) -> StreamingHttpResponse:
    """The body is asynchronous: Django cancels it when the client leaves, which ends the call to the model."""
    thread, endpoint = find_thread(request.user, request.GET), configured(settings)
    if endpoint is None:
        raise Unavailable(_("No language model is connected."))
    said = turns.last_said(thread)
    events = _events(endpoint, thread, said, turns.yet_to_answer(thread, said), translation.get_language())
    return StreamingHttpResponse(events, content_type="application/x-ndjson", headers={"X-Accel-Buffering": "no"})


async def _events(
    endpoint: Endpoint, thread: Thread, said: Message | None, companions: Sequence[Companion], language: str | None
) -> AsyncIterator[str]:
    @sync_to_async
    def in_thread(function: Callable[..., T], *arguments: Any) -> T:
        try:
            with translation.override(language):
                return function(*arguments)
        finally:
            release_connection()

    try:
        for companion in companions:
            if (turn := await in_thread(turns.begin_turn, thread, companion, said)) is None:
                break
            yield _event(speaker=companion.name)
            pieces = []
            async with aclosing(streamed_reply(endpoint, turn.messages)) as reply:
                async for piece in reply:
                    pieces.append(piece)
                    yield _event(text=piece)
            await in_thread(turns.end_turn, thread, turn, "".join(pieces))
    except Trouble as trouble:
        await in_thread(report, trouble)
        yield _event(error=await in_thread(turns.explain, companion, trouble))
    except Refusal as refusal:
        yield _event(error=str(refusal))
    else:
        yield _event(done=True)


def _event(**fields: object) -> str:
    return json.dumps(fields) + "\n"
