"""The API as a whole: its routers, and how refusals become answers."""

import json
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from ninja import NinjaAPI, Swagger
from ninja.errors import AuthenticationError, ValidationError
from ninja.parser import Parser
from ninja.renderers import BaseRenderer
from pydantic_core import from_json, to_json

from companions.errors import Refusal
from memory_admin.doors.api import (
    access_log,
    associations,
    collective,
    companions,
    context,
    log,
    memories,
    organization,
    people,
    setting_up,
    transfer,
    webhooks,
)
from memory_admin.doors.api.base import KeyAuth

DESCRIPTION = """
Send `Authorization: Bearer KEY`. An organization key reaches all of its people; a personal key reaches one, who can
also be named `me`; a key bound to a companion gets only what that companion may be told.

Errors are `{"detail": "...", "field": "..."}`: 401 for a wrong key, 403 for what the key may not do, 404 for what is
missing or someone else's, 400 or 422 for bad input, of which nothing is stored, 408 for a body that stalled,
413 and 429 for limits, 503 when the database or the work that was waited for failed, and 507 when the disk is full.
"""


class FrugalParser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        """`json` lets validation name the field that holds a lone surrogate, but copies a body at up to four times."""
        return from_json(request.body) if len(request.body) > 4 * 2**20 else json.loads(request.body)


class Renderer(BaseRenderer):
    media_type = "application/json"

    def render(self, request: HttpRequest, data: Any, *, response_status: int) -> bytes:
        return to_json(data)


api = NinjaAPI(
    title="Memory Admin",
    version="1",
    description=DESCRIPTION,
    auth=KeyAuth(),
    parser=FrugalParser(),
    renderer=Renderer(),
    urls_namespace="api",
    docs=Swagger(settings={"validatorUrl": None}),
)
for module in (
    *(log, context, memories, collective, people, organization, setting_up),
    *(companions, associations, transfer, access_log, webhooks),
):
    api.add_router("", module.router)


def problem(status: int, detail: str, field: str | None = None) -> JsonResponse:
    return JsonResponse({"detail": detail, "field": field or None}, status=status)


@api.exception_handler(Refusal)
def refused(request: HttpRequest, error: Refusal) -> HttpResponse:
    response = problem(error.status, str(error), error.field)
    for name, value in error.headers.items():
        response[name] = value
    return response


@api.exception_handler(ValidationError)
def malformed(request: HttpRequest, error: ValidationError) -> HttpResponse:
    first = error.errors[0]
    place, *path = first["loc"]
    # A body's path starts with the name of the route's argument, which means nothing to the client.
    field = ".".join(map(str, path[1:] if place == "body" else path[-1:])) or place
    return problem(422, f"{field}: {first['msg']}", field)


@api.exception_handler(AuthenticationError)
def unknown_key(request: HttpRequest, error: AuthenticationError) -> HttpResponse:
    response = problem(401, "Send a valid API key as `Authorization: Bearer KEY`.")
    response["WWW-Authenticate"] = "Bearer"
    return response


@api.exception_handler(Http404)
def missing(request: HttpRequest, error: Http404) -> HttpResponse:
    return problem(404, "Not found.")
