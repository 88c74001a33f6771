"""Lets pages of the listed origins call the doors. It wraps the whole application, as MCP is served outside Django."""

from collections.abc import Awaitable, Callable
from io import BytesIO
from typing import Any

from corsheaders.middleware import CorsMiddleware
from django.conf import settings
from django.core.handlers.asgi import ASGIRequest
from django.http import HttpResponse

Application = Callable[[dict[str, Any], Any, Any], Awaitable[None]]
_cors = CorsMiddleware(lambda request: HttpResponse())


def allowing_origins(application: Application) -> Application:
    async def allowing(scope: dict[str, Any], receive: Any, send: Any) -> None:
        if not settings.CORS_ALLOWED_ORIGINS or scope["type"] != "http":
            await application(scope, receive, send)
            return
        request, granted = ASGIRequest(scope, BytesIO()), HttpResponse()
        del granted["Content-Type"]
        _cors.add_response_headers(request, granted)
        headers = [(name.lower().encode(), value.encode("latin-1")) for name, value in granted.items()]

        async def send_with_headers(message: dict[str, Any]) -> None:
            if message["type"] == "http.response.start":
                message = {**message, "headers": [*message.get("headers", ()), *headers]}
            await send(message)

        if _cors.check_preflight(request) is None:
            await application(scope, receive, send_with_headers)
        else:
            await send_with_headers({"type": "http.response.start", "status": 204})
            await send({"type": "http.response.body"})

    return allowing
