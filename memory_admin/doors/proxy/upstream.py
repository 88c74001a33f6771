"""The call to the LLM, and its answer on the way back: whole or streamed, with errors in OpenAI's shape."""

import importlib
import json
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, suppress
from typing import Any

from django.http import HttpResponseBase, JsonResponse, StreamingHttpResponse

from companions.language.llm import Endpoint, async_client
from memory_admin.actions.turns.exchange import Exchange
from memory_admin.actions.turns.messages import text_of
from memory_admin.doors.common import EXPECTED, Failure, failure_of, in_thread

TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
RETRY_HEADERS = ("retry-after", "retry-after-ms")
UNREACHABLE = Failure(502, "The LLM at LLM_BASE_URL could not be reached, or broke off.")
SILENT = Failure(504, "The LLM did not answer within LLM_TIMEOUT.")
GARBLED = Failure(502, "The LLM's answer is not a chat completion. Check LLM_BASE_URL.")


def error_body(failure: Failure) -> dict[str, Any]:
    kind = TYPES.get(failure.status, "server_error" if failure.status >= 500 else "invalid_request_error")
    codes = {(401, ""): "invalid_api_key", (404, "model"): "model_not_found"}
    code = codes.get((failure.status, failure.param))
    return {"error": {"message": failure.message, "type": kind, "param": failure.param or None, "code": code}}


def error_response(failure: Failure) -> JsonResponse:
    status = 400 if failure.status == 422 else failure.status
    return JsonResponse(error_body(failure), status=status, headers=failure.headers)


async def forward(endpoint: Endpoint, exchange: Exchange, leaving: AsyncExitStack) -> HttpResponseBase:
    """`leaving` unwinds when the request ends, however it does: that is what stops the LLM if the client goes."""
    if "openai.resources.chat" not in sys.modules:
        await in_thread(importlib.import_module, "openai.resources.chat")  # Too slow for the event loop.
    import openai

    rest = {name: value for name, value in exchange.body.items() if name not in ("model", "messages")}
    # As `extra_body` the messages go as they are, and the SDK does not walk through them.
    call = async_client(endpoint).chat.completions.with_streaming_response.create(
        model=endpoint.model, messages=[], extra_body={"messages": exchange.body["messages"], **rest}
    )
    try:
        answer = (await leaving.enter_async_context(call)).http_response
        if "text/event-stream" in answer.headers.get("content-type", ""):
            relay = Relay(exchange)
            leaving.push_async_callback(relay.log_what_came)
            headers = {"X-Accel-Buffering": "no"}
            return StreamingHttpResponse(relay.events(answer.aiter_bytes()), "text/event-stream", headers=headers)
        completion = _object(await answer.aread())
    except openai.APIStatusError as error:
        return _passed_on(error.status_code, error.body, error.response.headers)
    except openai.APIConnectionError as error:
        return error_response(SILENT if isinstance(error, openai.APITimeoutError) else UNREACHABLE)
    except _transport_errors() as error:
        return error_response(_broken(error))
    except UnicodeEncodeError:
        return error_response(Failure(400, "The request holds a lone surrogate."))

    if completion.get("error"):
        return _passed_on(502, completion["error"], {})
    if not isinstance(completion.get("choices"), list):
        return error_response(GARBLED)
    await in_thread(exchange.log_reply, "".join(_texts(completion, "message")))
    return JsonResponse(completion | {"model": exchange.model})


class Relay:
    """Passes a stream on as it comes, and logs as much of the reply as the person got."""

    def __init__(self, exchange: Exchange) -> None:
        self._exchange = exchange
        self._pieces: list[str] = []

    async def events(self, chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
        try:
            async for data in _data_of(chunks):
                if data == b"[DONE]":
                    break
                if event := _object(data):
                    self._pieces.extend(_texts(event, "delta"))
                    yield _event(event | {"model": self._exchange.model} if "model" in event else event)
            # Before the end is announced, so that the next turn finds the reply there.
            await self._log()
        except _transport_errors() as error:
            await self.log_what_came()
            yield _event(error_body(_broken(error)))
        except EXPECTED as error:
            yield _event(error_body(failure_of(error)))
        yield b"data: [DONE]\n\n"

    async def log_what_came(self) -> None:
        with suppress(*EXPECTED):
            await self._log()

    async def _log(self) -> None:
        text, self._pieces = "".join(self._pieces), []
        if text:
            await in_thread(self._exchange.log_reply, text)


async def _data_of(chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    """Split as bytes: text would also be split at U+2028, which JSON may hold as it is."""
    unfinished: list[bytes] = []
    async for chunk in chunks:
        *ended, rest = chunk.split(b"\n")
        for end in ended:
            line, unfinished = b"".join([*unfinished, end]), []
            if line.startswith(b"data:"):
                yield line[5:].strip()
        unfinished.append(rest)
    if (line := b"".join(unfinished)).startswith(b"data:"):
        yield line[5:].strip()


def _transport_errors() -> tuple[type[Exception], ...]:
    import httpx2

    return (httpx2.RequestError,)


def _broken(error: Exception) -> Failure:
    return SILENT if "Timeout" in type(error).__name__ else UNREACHABLE


def _object(data: bytes) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(data), dict):
            return value
    return {}


def _event(value: dict[str, Any]) -> bytes:
    return f"data: {json.dumps(value)}\n\n".encode()


def _texts(completion: dict[str, Any], part: str) -> Iterator[str]:
    """Of the first choice: the others are replies that nobody may go on from."""
    choices = completion.get("choices")
    for choice in choices if isinstance(choices, list) else ():
        if isinstance(choice, dict) and not choice.get("index") and isinstance(choice.get(part), dict):
            yield text_of(choice[part].get("content"))


def _passed_on(status: int, error: Any, headers: Any) -> JsonResponse:
    if status in (401, 403):
        # The client's key is fine, and the LLM's message may quote part of ours.
        return error_response(Failure(502, f"The LLM refused this server's LLM_API_KEY ({status})."))
    retry = {name: headers[name] for name in RETRY_HEADERS if name in headers}
    failure = Failure(status if status >= 400 else 502, f"The LLM answered {status}.")
    told = error if isinstance(error, dict) and isinstance(error.get("message"), str) else {}
    return JsonResponse({"error": error_body(failure)["error"] | told}, status=failure.status, headers=retry)
