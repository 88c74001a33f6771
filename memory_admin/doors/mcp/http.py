"""MCP's streamable HTTP, with no sessions: every request brings its key, and any process can answer it."""

import json
from functools import cache
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from django.conf import settings
from django.http.request import validate_host
from django.utils.translation import gettext as _

from companions.errors import Forbidden
from memory_admin.doors.common import EXPECTED, Failure, authenticate, failure_of, in_thread
from memory_admin.doors.mcp.tools import Agent, agent_for

if TYPE_CHECKING:
    from mcp.server.lowlevel import Server

AGENT = "memory_admin.agent"
SERVER_ERROR = -32000


async def application(scope: dict[str, Any], receive: Any, send: Any) -> None:
    headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
    try:
        agent = await in_thread(_admit, headers)
    except EXPECTED as error:
        await _refuse(failure_of(error), send)
        return
    server = await in_thread(_server)
    from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

    # One for each request, since it keeps nothing and there is no lifespan to run it in.
    manager = StreamableHTTPSessionManager(server, json_response=True, stateless=True)
    async with manager.run():
        await manager.handle_request({**scope, AGENT: agent}, receive, send)


def _admit(headers: dict[str, str]) -> Agent:
    if "origin" in headers and not _is_ours(headers["origin"]):
        raise Forbidden(_("Pages of other sites may not call this server."))
    return agent_for(authenticate(headers.get("authorization", "")))


def _is_ours(origin: str) -> bool:
    try:
        host = urlsplit(origin).hostname or ""
    except ValueError:
        return False
    return validate_host(f"[{host}]" if ":" in host else host, settings.ALLOWED_HOSTS)


@cache
def _server() -> "Server[Any]":
    from memory_admin.doors.mcp.server import build_server

    def admitted(context: Any) -> Agent:
        return context.request_context.request.scope[AGENT]

    server = build_server(admitted)
    server.streamable_http_app()  # The SDK's only public way to its low-level server.
    return server.session_manager.app


async def _refuse(failure: Failure, send: Any) -> None:
    body = json.dumps({"jsonrpc": "2.0", "id": None, "error": {"code": SERVER_ERROR, "message": failure.message}})
    headers = {"Content-Type": "application/json", "Content-Length": str(len(body)), **failure.headers}
    encoded = [(name.lower().encode(), value.encode()) for name, value in headers.items()]
    await send({"type": "http.response.start", "status": failure.status, "headers": encoded})
    await send({"type": "http.response.body", "body": body.encode()})
