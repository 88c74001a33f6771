"""MCP's streamable HTTP, with no sessions: every request brings its key or token, and any process can answer it."""

import json
from contextlib import suppress
from dataclasses import replace
from functools import cache
from io import BytesIO
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.core.handlers.asgi import ASGIRequest
from django.http import HttpRequest
from django.http.request import validate_host
from django.utils.translation import gettext as _

from companions.errors import Forbidden
from memory_admin.actions.agents import Agent, agent_for
from memory_admin.actions.grants.tokens import caller_for_key_or_token
from memory_admin.doors.common import EXPECTED, Failure, authenticate, failure_of, in_thread
from memory_admin.doors.discovery import challenge_for

if TYPE_CHECKING:
    from mcp.server.lowlevel import Server

AGENT = "memory_admin.agent"
SERVER_ERROR = -32000


async def application(scope: dict[str, Any], receive: Any, send: Any) -> None:
    request = ASGIRequest(scope, BytesIO())
    try:
        agent = await in_thread(_admit, request)
    except EXPECTED as error:
        await _refuse(_with_challenge(failure_of(error), request), send)
        return
    server = await in_thread(_server)
    from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

    # One for each request, since it keeps nothing and there is no lifespan to run it in.
    manager = StreamableHTTPSessionManager(server, json_response=True, stateless=True)
    async with manager.run():
        await manager.handle_request({**scope, AGENT: agent}, receive, send)


def _admit(request: HttpRequest) -> Agent:
    origin = request.headers.get("Origin")
    if not (origin is None or origin in settings.CORS_ALLOWED_ORIGINS or _is_ours(origin)):
        raise Forbidden(_("Pages of other sites may not call this server."))
    return agent_for(authenticate(request.headers.get("Authorization", ""), caller_for_key_or_token))


def _with_challenge(failure: Failure, request: HttpRequest) -> Failure:
    if failure.status == 401:
        with suppress(DisallowedHost):  # The consent page would not answer under that name.
            return replace(failure, headers={"WWW-Authenticate": challenge_for(request)})
    return failure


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
