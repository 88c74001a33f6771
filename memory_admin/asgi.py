"""The web application.

Most requests go to Django's WSGI handler on a pool of threads: these keep their database connections, and stream
uploads and downloads, where Django's ASGI handler starts a thread for each request and buffers both. Only what has
to notice a client that leaves mid-reply goes to the ASGI handler.
"""

import json
import os
import re
from contextlib import AsyncExitStack
from typing import Any
from urllib.parse import unquote

from django.core.asgi import get_asgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "memory_admin.settings")

STREAMING = ("/v1/", "/chat/stream/")
MCP = ("/mcp", "/mcp/")
IDS_IN_PATH = ("/api/", "/mem0/")

asynchronous: Any = get_asgi_application()

from companions.errors import Refusal  # noqa: E402 (these need what the handler above loads)
from memory_admin.doors.cors import allowing_origins  # noqa: E402
from memory_admin.doors.mcp import http as mcp  # noqa: E402
from memory_admin.doors.proxy.routes import LEAVING  # noqa: E402
from memory_admin.serving import bodies, body_limits, clients, threaded  # noqa: E402


@allowing_origins
async def application(scope: dict[str, Any], receive: Any, send: Any) -> None:
    path = scope["path"]
    if path.startswith(IDS_IN_PATH) and b"%" in scope["raw_path"]:
        scope["path"] = unquote(re.sub(r"%(2[5Ff])", r"%25\1", scope["raw_path"].decode("latin-1")))
    scope["client"] = clients.address_of(scope)
    client = clients.client_of(scope)
    async with AsyncExitStack() as leaving:
        try:
            arrival = bodies.Arrival(scope, receive)
            body = None if body_limits.is_upload(scope) else await arrival.whole(client, leaving)
            await leaving.enter_async_context(clients.place_for(client))
        except Refusal as refusal:
            await _refuse(path, refusal, send)
            return
        if body is not None and (path in MCP or path.startswith(STREAMING)):
            handler = mcp.application if path in MCP else asynchronous
            await handler({**scope, LEAVING: leaving}, bodies.replaying(body, receive), send)
        else:
            await threaded.answer(scope, arrival if body is None else body, receive, send)


async def _refuse(path: str, refusal: Refusal, send: Any) -> None:
    """With no thread. OpenAI's and MCP's clients read `error`, the other doors' `detail`, and pages show plain text."""
    kind, text = "text/plain; charset=utf-8", str(refusal)
    if path.startswith(clients.DOORS):
        more = {} if path.startswith(IDS_IN_PATH) else {"error": {"code": -32000, "message": text}}
        kind, text = "application/json", json.dumps({"detail": text, "field": refusal.field or None, **more})
    named = {"content-type": kind, "content-length": str(len(text.encode())), **refusal.headers}
    headers = [(name.lower().encode(), value.encode()) for name, value in named.items()]
    await send({"type": "http.response.start", "status": refusal.status, "headers": headers})
    await send({"type": "http.response.body", "body": text.encode()})
