"""Stops an oversized body as it arrives. Django would first spool an upload or a chunked body whole, for anyone."""

import json
from collections.abc import Awaitable, Callable
from typing import Any

from django.conf import settings

from companions.conversations.readers.archive import MAX_BYTES

Application = Callable[[dict[str, Any], Any, Any], Awaitable[None]]
FORM_OVERHEAD = 2**16


def limiting_bodies(application: Application) -> Application:
    async def limited(scope: dict[str, Any], receive: Any, send: Any) -> None:
        is_import = scope["path"].rstrip("/").endswith("/imports")
        limit = MAX_BYTES + FORM_OVERHEAD if is_import else settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        announced = dict(scope["headers"]).get(b"content-length")
        if announced is not None:
            await (_refuse(send, limit) if int(announced) > limit else application(scope, receive, send))
            return
        received = 0

        async def counting() -> dict[str, Any]:
            nonlocal received
            message: dict[str, Any] = await receive()
            received += len(message.get("body", b""))
            if received <= limit:
                return message
            await _refuse(send, limit)
            return {"type": "http.disconnect"}

        await application(scope, counting, send)

    return limited


async def _refuse(send: Any, limit: int) -> None:
    size = f"{limit >> 20} MB" if limit < 10**9 else f"{round(limit / 10**9)} GB"
    body = json.dumps({"detail": f"The body is over {size}. Send it in parts.", "field": "body"}).encode()
    await send({"type": "http.response.start", "status": 413, "headers": [(b"content-type", b"application/json")]})
    await send({"type": "http.response.body", "body": body})
