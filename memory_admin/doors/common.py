"""What the proxy, mem0's door and MCP share: the key, failures, and a way from async code to the database."""

import asyncio
import json
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, TypeVar

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from django.db import InterfaceError, OperationalError, close_old_connections
from django.http import HttpRequest
from django.utils.translation import gettext as _

from companions.errors import Invalid, Refusal
from memory_admin.actions.access import Caller, caller_for

T = TypeVar("T")
EXPECTED = (Refusal, OperationalError, InterfaceError, RequestDataTooBig)

# The threads start as they are needed, and last: a new one would have to open SQLite again.
_threads = ThreadPoolExecutor(32, thread_name_prefix="door")


class Unauthorized(Refusal):
    status = 401

    @property
    def headers(self) -> dict[str, str]:
        return {"WWW-Authenticate": "Bearer"}


@dataclass(frozen=True)
class Failure:
    status: int
    message: str
    param: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)


def failure_of(error: Exception) -> Failure:
    """For one of the `EXPECTED` errors."""
    if isinstance(error, RequestDataTooBig):
        return Failure(413, _("The body is over %(size)s MB.") % {"size": settings.DATA_UPLOAD_MAX_MEMORY_SIZE >> 20})
    if not isinstance(error, Refusal):
        message = _("The database is unavailable. Please try again in a moment.")
        return Failure(503, message, headers={"Retry-After": "5"})
    return Failure(error.status, str(error), error.field, error.headers)


def authenticate(authorization: str) -> Caller:
    """`Token` is mem0's word for `Bearer`."""
    scheme, _space, secret = authorization.strip().partition(" ")
    if scheme.lower() in ("bearer", "token") and (caller := caller_for(secret.strip())):
        return caller
    raise Unauthorized(_("The API key is missing, wrong or revoked."))


def json_body(request: HttpRequest) -> dict[str, Any]:
    try:
        body = json.loads(request.body, parse_constant=int)  # `int` refuses NaN and Infinity
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise Invalid("body", _("Send a JSON object."))
    return body


def in_thread(work: Callable[..., T], *arguments: Any) -> asyncio.Future[T]:
    """Starts work that needs the database, and gives its connection back after. It ends even if the client leaves."""

    def run() -> T:
        try:
            return work(*arguments)
        finally:
            close_old_connections()

    return asyncio.shield(asyncio.get_running_loop().run_in_executor(_threads, run))
