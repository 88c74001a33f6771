"""Receiving a body on the event loop, under a deadline, so that a client that stalls holds no thread."""

import asyncio
import io
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from typing import Any

from django.conf import settings

from companions.errors import Refusal
from memory_admin.serving.body_limits import check_items, check_size, most_bytes
from memory_admin.serving.clients import Allowance, Client, Scope, header

Receive = Callable[[], Awaitable[dict[str, Any]]]

LEAST_BYTES_A_SECOND = 4096
# A body under both of these draws on no allowance, so that others' bodies cannot keep it out.
SMALL_BYTES, PROMPT_SECONDS = 2**18, 1
CLIENT_BYTES = 256 * 2**20

_memory = Allowance("large bodies under way", total=2 * CLIENT_BYTES)
_slow = Allowance("slow bodies under way", total=4096)


class TooSlow(Refusal):
    status = 408
    field = "body"


class CutOff(Refusal):
    field = "body"


class Arrival:
    """A body on its way. Waiting for it uses up the patience that each byte earns back."""

    def __init__(self, scope: Scope, receive: Receive) -> None:
        self._path, self._receive, self._limit = scope["path"], receive, most_bytes(scope)
        self._size, self._patience = 0, float(settings.CLIENT_SECONDS)
        check_size(int(header(scope, b"content-length") or 0), self._limit)

    async def piece(self) -> dict[str, Any]:
        clock = asyncio.get_running_loop().time
        deadline = clock() + self._patience
        try:
            async with asyncio.timeout_at(deadline):
                message = await self._receive()
        except TimeoutError:
            raise TooSlow("The body stopped, or came too slowly. Nothing was stored; send it again.") from None
        if message["type"] == "http.disconnect":
            raise CutOff("The body was cut off. Nothing was stored; send it again.")
        size = len(message.get("body", b""))
        self._size += size
        check_size(self._size, self._limit)
        self._patience = min(deadline - clock() + size / LEAST_BYTES_A_SECOND, settings.CLIENT_SECONDS)
        return message

    async def whole(self, client: Client, until_answered: AsyncExitStack) -> bytes:
        buffer = io.BytesIO()

        async def fill() -> None:
            more = True
            while more:
                message = await self.piece()
                piece, more = message.get("body", b""), message.get("more_body", False)
                if self._size > SMALL_BYTES:
                    until_answered.enter_context(_memory.taking(client, len(piece), most=CLIENT_BYTES))
                buffer.write(piece)

        try:
            async with asyncio.timeout(PROMPT_SECONDS):
                await fill()
        except TimeoutError:
            with _slow.taking(client, 1, most=client.most_requests):
                await fill()
        check_items(self._path, body := buffer.getvalue())
        return body


def replaying(body: bytes, receive: Receive) -> Receive:
    """Gives the body that was received, and then word of the client leaving."""
    pending = [{"type": "http.request", "body": body}]

    async def replay() -> dict[str, Any]:
        return pending.pop() if pending else await receive()

    return replay
