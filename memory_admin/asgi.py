"""The web application.

Most requests go to Django's WSGI handler on a pool of threads: these keep their database connections, and stream
uploads and downloads, where Django's ASGI handler starts a thread for each request and buffers both. Only what has
to notice a client that leaves mid-reply goes to the ASGI handler.
"""

import os
import re
from contextlib import AsyncExitStack
from typing import Any
from urllib.parse import unquote

from a2wsgi import WSGIMiddleware
from django.core.asgi import get_asgi_application
from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "memory_admin.settings")

THREADS = 64
STREAMING = ("/v1/", "/chat/stream/")
IDS_IN_PATH = ("/api/", "/mem0/")

threaded: Any = WSGIMiddleware(get_wsgi_application(), workers=THREADS)  # type: ignore[arg-type]
asynchronous: Any = get_asgi_application()

from memory_admin.doors.mcp import http as mcp  # noqa: E402
from memory_admin.doors.proxy.routes import LEAVING  # noqa: E402
from memory_admin.serving.body_limits import limiting_bodies  # noqa: E402 (these need what the handlers above load)


@limiting_bodies
async def application(scope: dict[str, Any], receive: Any, send: Any) -> None:
    path = scope.get("path", "")
    if path in ("/mcp", "/mcp/"):
        await mcp.application(scope, receive, send)
        return
    if path.startswith(IDS_IN_PATH) and b"%" in scope["raw_path"]:
        scope["path"] = unquote(re.sub(r"%(2[5Ff])", r"%25\1", scope["raw_path"].decode("latin-1")))
    # WSGI cannot read a body of unknown length.
    chunked = any(name == b"transfer-encoding" for name, _ in scope.get("headers", ()))
    handler = asynchronous if chunked or path.startswith(STREAMING) else threaded
    async with AsyncExitStack() as leaving:
        await handler({**scope, LEAVING: leaving}, receive, send)
