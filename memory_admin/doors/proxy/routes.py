"""`/v1`. The views are async, so that a slow LLM holds no database connection and a client that leaves is seen."""

import json
from collections.abc import AsyncIterator, Callable, Coroutine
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
from memory_admin.actions.companions import companions_for
from memory_admin.actions.turns.exchange import Exchange, UnknownModel, begin_exchange
from memory_admin.actions.turns.request import ChatRequest
from memory_admin.doors.common import EXPECTED, Failure, authenticate, failure_of, in_thread, json_body
from memory_admin.doors.proxy.errors import UpstreamError, error_response
from memory_admin.doors.proxy.parsing import USER_HEADER, chat_request
from memory_admin.doors.proxy.responses_input import response_request
from memory_admin.doors.proxy.responses_output import ResponseWriter
from memory_admin.doors.proxy.upstream import KEEP_ALIVE, Answer, Document, ask, event_stream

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
            except UpstreamError as error:
                return error.response()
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
    companions = await in_thread(companions_for, caller, request.headers.get(USER_HEADER, ""))
    listed = {one.slug: _model(one) for one in companions}
    if slug is None:
        return JsonResponse({"object": "list", "data": list(listed.values())})
    if slug not in listed:
        raise UnknownModel
    return JsonResponse(listed[slug])


@route("POST")
async def completions(request: HttpRequest, caller: Caller) -> HttpResponseBase:
    body, _asked, answer = await _ask(request, caller, chat_request)
    if answer.is_stream:
        return event_stream(_chunks(answer, body["model"]))
    return JsonResponse(await answer.whole() | {"model": body["model"]})


@route("POST")
async def responses(request: HttpRequest, caller: Caller) -> HttpResponseBase:
    body, asked, answer = await _ask(request, caller, response_request)
    writer = ResponseWriter(asked.store_as, body)
    return event_stream(writer.streamed(answer)) if body.get("stream") else JsonResponse(await writer.whole(answer))


async def _ask(request: Any, caller: Caller, read: Callable[..., ChatRequest]) -> tuple[Document, ChatRequest, Answer]:
    endpoint = configured(settings)
    if endpoint is None:
        message = _("This server has no LLM to write replies. Its operator sets LLM_BASE_URL and LLM_MODEL.")
        raise UpstreamError(Failure(503, message, headers={"X-Should-Retry": "false"}))

    def begin() -> tuple[Document, ChatRequest, Exchange]:
        body = json_body(request)
        asked = read(caller, request.headers, body)
        return body, asked, begin_exchange(caller, asked)

    body, asked, exchange = await in_thread(begin)
    return body, asked, await ask(endpoint, exchange, request.scope[LEAVING])


async def _chunks(answer: Answer, model: str) -> AsyncIterator[bytes]:
    def event(chunk: Document) -> bytes:
        return f"data: {json.dumps(chunk | {'model': model} if 'model' in chunk else chunk)}\n\n".encode()

    try:
        async for chunk in answer.chunks():
            yield KEEP_ALIVE if chunk is None else event(chunk)
    except UpstreamError as error:
        yield event(error.body)
    yield b"data: [DONE]\n\n"


@route()
async def missing(request: HttpRequest, caller: Caller) -> HttpResponseBase:
    raise NotFound(_("This server has /v1/models, /v1/chat/completions and /v1/responses."))


urlpatterns = [
    path("models", models),
    path("models/<str:slug>", models),
    path("chat/completions", completions),
    path("responses", responses),
    re_path("", missing),
]
