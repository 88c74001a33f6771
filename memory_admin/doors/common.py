"""What the proxy, mem0's door and MCP share: the key, failures, and a way from async code to the database."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest
from django.utils.translation import gettext as _

from companions.errors import Invalid, Refusal
from memory_admin.actions.access import Caller, caller_for
from memory_admin.queue.storage import refusal_for
from memory_admin.work.request_threads import in_thread as in_thread

EXPECTED = (Refusal, OperationalError, InterfaceError, RequestDataTooBig)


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
    if (refusal := refusal_for(error)) is None:
        raise error
    return Failure(refusal.status, str(refusal), refusal.field, refusal.headers)


def authenticate(authorization: str, find_caller: Callable[[str], Caller | None] = caller_for) -> Caller:
    """`Token` is mem0's word for `Bearer`."""
    scheme, _space, secret = authorization.strip().partition(" ")
    if scheme.lower() in ("bearer", "token") and (caller := find_caller(secret.strip())):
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
