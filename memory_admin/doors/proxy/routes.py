"""`/v1`. The views are async, so that a slow LLM holds no database connection and a client that leaves is seen."""

from collections.abc import Callable, Coroutine
from functools import wraps
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase, JsonResponse
from django.urls import path, re_path
from django.utils.translation import gettext as _
from django.views.decorators.csrf import csrf_exempt

from companions.conversations.models import Companion
from companions.errors import NotFound
from companions.language.llm import configured
from memory_admin.actions.access import Caller
from memory_admin.actions.turns.exchange import UnknownModel, models_for, prepare
from memory_admin.doors.common import EXPECTED, Failure, authenticate, failure_of, in_thread, json_body
from memory_admin.doors.proxy.upstream import error_response, forward

# In the ASGI scope: an exit stack that unwinds when the request ends.
LEAVING = "memory_admin.leaving"
View = Callable[..., Coroutine[Any, Any, HttpResponseBase]]


def route(*methods: str) -> Callable[[View], View]:
    def decorate(handler: View) -> View:
        @csrf_exempt
        @wraps(handler)
        async def view(request: HttpRequest, **arguments: str) -> HttpResponseBase:
            try:
                caller = await in_thread(authenticate, request.headers.get("Authorization", ""))
                if methods and request.method not in methods:
                    allowed = ", ".join(methods)
                    return error_response(Failure(405, f"Use {allowed}.", headers={"Allow": allowed}))
                return await handler(request, caller, **arguments)
            except EXPECTED as error:
                return error_response(failure_of(error))

        return view

    return decorate


def _model(companion: Companion) -> dict[str, Any]:
    created = int(companion.created_at.timestamp())
    return {
        "id": companion.slug,
        "object": "model",
        "created": created,
        "owned_by": "memory-admin",
        "name": companion.name,
    }


@route("GET")
async def models(request: HttpRequest, caller: Caller, slug: str | None = None) -> HttpResponseBase:
    listed = {one.slug: _model(one) for one in await in_thread(models_for, caller, request.headers)}
    if slug is None:
        return JsonResponse({"object": "list", "data": list(listed.values())})
    if slug not in listed:
        raise UnknownModel
    return JsonResponse(listed[slug])


@route("POST")
async def completions(request: Any, caller: Caller) -> HttpResponseBase:
    endpoint = configured(settings)
    if endpoint is None:
        message = _("This server has no LLM to write replies. Its operator sets LLM_BASE_URL and LLM_MODEL.")
        return error_response(Failure(503, message, headers={"X-Should-Retry": "false"}))
    exchange = await in_thread(lambda: prepare(caller, request.headers, json_body(request)))
    return await forward(endpoint, exchange, request.scope[LEAVING])


@route()
async def missing(request: HttpRequest, caller: Caller) -> HttpResponseBase:
    raise NotFound(_("This server has /v1/models and /v1/chat/completions."))


urlpatterns = [
    path("models", models),
    path("models/<str:slug>", models),
    path("chat/completions", completions),
    re_path("", missing),
]
