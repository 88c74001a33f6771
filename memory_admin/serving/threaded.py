"""Runs Django's WSGI handler on a thread, which gives its database connection back whenever the client is awaited."""

import asyncio
import contextvars
import io
import sys
from collections.abc import Coroutine
from contextlib import closing
from typing import Any, TypeVar

from a2wsgi.wsgi import Body, build_environ
from django.core.handlers.wsgi import LimitedStream, WSGIHandler, WSGIRequest

from companions.errors import Refusal
from memory_admin.queue.llm import release_connection
from memory_admin.serving.bodies import Arrival, Receive
from memory_admin.work.request_threads import in_thread
from memory_admin.work.waiting import sleeping

T = TypeVar("T")
Message = dict[str, Any]
END: Message = {"type": "http.response.body"}


class Upload(Body):
    def read(self, size: int = -1) -> bytes:
        release_connection()
        return super().read(size)


class Request(WSGIRequest):
    def __init__(self, environ: dict[str, Any]) -> None:
        super().__init__(environ)
        if "CONTENT_LENGTH" not in environ:
            # Django would take an upload of unknown length for an empty one.
            self._stream: Any = LimitedStream(environ["wsgi.input"], sys.maxsize)


class Handler(WSGIHandler):
    request_class = Request


_handler = Handler()


async def answer(scope: Any, body: bytes | Arrival, receive: Receive, send: Any) -> None:
    stream: Any = io.BytesIO(body) if isinstance(body, bytes) else Upload(asyncio.get_running_loop(), body.piece)  # type: ignore[arg-type]
    environ: Any = build_environ(scope, stream)
    if isinstance(body, bytes) and body:
        environ["CONTENT_LENGTH"] = str(len(body))
    with closing(_Exchange(receive, send)) as exchange:
        for message in await in_thread(contextvars.Context().run, exchange.respond, environ):
            await send(message)


def _part(content: bytes) -> Message:
    return {"type": "http.response.body", "body": content, "more_body": True}


class _Exchange:
    def __init__(self, receive: Receive, send: Any) -> None:
        self._receive, self._send, self._loop = receive, send, asyncio.get_running_loop()
        self._leaving: asyncio.Task[None] | None = None

    def respond(self, environ: Any) -> list[Message]:
        """On the thread. Returns what is still to be sent, which is all of a reply that is not streamed."""
        start: Message = {"type": "http.response.start"}

        def start_response(status: str, headers: list[tuple[str, str]]) -> None:
            start["status"] = int(status[:3])
            start["headers"] = [(name.lower().encode(), value.strip().encode("latin-1")) for name, value in headers]

        sleeping.set(self._sleep)
        response: Any = _handler(environ, start_response)  # type: ignore[arg-type]
        with closing(response):
            if not response.streaming:
                # The end is sent apart, which waits for a slow reader: an unread reply must count against its client.
                return [start, _part(response.content), END]
            self._wait(self._send(start))
            for chunk in response:
                if not self._wait(self._deliver(chunk)):
                    return []
            return [END]

    def close(self) -> None:
        if self._leaving:
            self._leaving.cancel()

    def _wait(self, for_client: Coroutine[Any, Any, T]) -> T:
        release_connection()
        return asyncio.run_coroutine_threadsafe(for_client, self._loop).result()

    def _sleep(self, seconds: float) -> None:
        if not self._wait(self._stays(seconds)):
            raise Refusal("The client left.")

    async def _deliver(self, chunk: bytes) -> bool:
        await self._send(_part(chunk))
        return await self._stays(0)

    async def _stays(self, seconds: float) -> bool:
        self._leaving = self._leaving or asyncio.create_task(self._until_gone())
        gone, _ = await asyncio.wait([self._leaving], timeout=seconds)
        return not gone

    async def _until_gone(self) -> None:
        while (await self._receive())["type"] != "http.disconnect":
            pass
