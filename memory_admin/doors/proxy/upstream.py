"""The call to the LLM, and its answer on the way back, whole or streamed."""

import importlib
import json
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, suppress
from typing import Any

from django.http import StreamingHttpResponse

from companions.language.llm import Endpoint, async_client
from companions.language.llm.content import is_text
from companions.language.llm.trouble import error_in, status_of
from memory_admin.actions.turns.exchange import Exchange
from memory_admin.doors.common import EXPECTED, failure_of, in_thread
from memory_admin.doors.proxy.errors import GARBLED, SILENT, UNREACHABLE, UpstreamError, passed_on

Document = dict[str, Any]
# A comment in a stream. It tells clients and reverse proxies that a slow model is still at work.
KEEP_ALIVE = b": keep-alive\n\n"
# OpenAI ends a stream with its usage only if asked. Mistral always does, and refuses to be asked.
_ASKS_FOR_USAGE = "stream_options"


class Answer:
    """Logs as much of the reply as the person got. Its methods raise `UpstreamError`."""

    def __init__(self, exchange: Exchange, response: Any) -> None:
        self._exchange, self._response = exchange, response
        self._pieces: list[str] = []
        self._calls: dict[Any, Document] = {}
        self._logged = False

    @property
    def is_stream(self) -> bool:
        return "text/event-stream" in self._response.headers.get("content-type", "")

    async def whole(self) -> Document:
        try:
            completion = _object(await self._response.aread())
        except _transport_error() as error:
            raise _broken(error) from None
        self._take(completion, "message")
        if not isinstance(completion.get("choices"), list):
            raise UpstreamError(GARBLED)
        await self._log()
        return completion

    async def chunks(self) -> AsyncIterator[Document | None]:
        """None stands for a comment."""
        try:
            async for line in _lines_of(self._response.aiter_bytes()):
                data = line[5:].strip() if line.startswith(b"data:") else b""
                if data == b"[DONE]":
                    break
                if chunk := _object(data):
                    self._take(chunk, "delta")
                    yield chunk
                elif line.startswith(b":"):
                    yield None
            # Before the end is announced, so that the next turn finds the reply there.
            await self._log()
        except UpstreamError:
            await self.log_what_came()
            raise
        except _transport_error() as error:
            await self.log_what_came()
            raise _broken(error) from None
        except EXPECTED as error:
            raise UpstreamError(failure_of(error)) from None

    async def log_what_came(self) -> None:
        with suppress(*EXPECTED):
            if self._pieces:
                await self._log()

    def _take(self, document: Document, part: str) -> None:
        if error := error_in(document):
            raise passed_on(status_of(error), error, self._response.headers)
        for choice in _choices(document):
            if isinstance(message := choice.get(part), dict) and isinstance(message.get("content"), list):
                message |= _as_text(message["content"])
        message = first_choice(document).get(part)
        if isinstance(message, dict):
            self._pieces += [message["content"]] if isinstance(message.get("content"), str) else []
            for key, call in calls_in(message):
                known = self._calls.setdefault(key, {"id": call["id"], "name": call["name"], "arguments": ""})
                known["arguments"] += call["arguments"]

    async def _log(self) -> None:
        if not self._logged:
            self._logged = True
            calls = [{"id": call.pop("id"), "type": "function", "function": call} for call in self._calls.values()]
            await in_thread(self._exchange.log_reply, "".join(self._pieces), calls)


async def ask(endpoint: Endpoint, exchange: Exchange, leaving: AsyncExitStack) -> Answer:
    """`leaving` unwinds when the request ends, however it does: that is what stops the LLM if the client goes."""
    if "openai.resources.chat" not in sys.modules:
        await in_thread(importlib.import_module, "openai.resources.chat")  # Too slow for the event loop.
    import openai

    async def send(body: Document) -> Answer:
        # As `extra_body` the messages go as they are, and the SDK does not walk through them.
        call = async_client(endpoint).chat.completions.with_streaming_response.create(
            model=endpoint.model, messages=[], extra_body=body
        )
        try:
            return Answer(exchange, (await leaving.enter_async_context(call)).http_response)
        except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
            if _ASKS_FOR_USAGE not in body or _ASKS_FOR_USAGE not in str(error.body):
                raise
        return await send({name: value for name, value in body.items() if name != _ASKS_FOR_USAGE})

    try:
        answer = await send(exchange.body)
    except openai.APIStatusError as error:
        raise passed_on(error.status_code, error.body, error.response.headers) from None
    except (openai.APIConnectionError, _transport_error()) as error:
        raise _broken(error) from None
    if answer.is_stream:
        leaving.push_async_callback(answer.log_what_came)
    return answer


def event_stream(events: AsyncIterator[bytes]) -> StreamingHttpResponse:
    return StreamingHttpResponse(events, "text/event-stream", headers={"X-Accel-Buffering": "no"})


def first_choice(document: Document) -> Document:
    """The others are replies that nobody may go on from."""
    return next((choice for choice in _choices(document) if not choice.get("index")), {})


def calls_in(message: Document) -> list[tuple[str, dict[str, str]]]:
    """The tool calls of a message, or the pieces of them in a delta, each with what tells its call from the others."""
    calls = message.get("tool_calls")
    found = []
    for position, call in enumerate(calls if isinstance(calls, list) else ()):
        if isinstance(call, dict) and isinstance(function := call.get("function"), dict):
            arguments = function.get("arguments") or ""
            piece = {
                "id": str(call.get("id") or ""),
                "name": str(function.get("name") or ""),
                "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments),
            }
            found.append((str(call.get("index", position)), piece))
    return found


def _choices(document: Document) -> list[Document]:
    choices = document.get("choices")
    return [choice for choice in choices if isinstance(choice, dict)] if isinstance(choices, list) else []


def _as_text(parts: list[Any]) -> Document:
    """Mistral gives a list of thinking and text parts, where OpenAI's clients expect a text."""
    thoughts = [part["thinking"] for part in parts if isinstance(part, dict) and part.get("thinking")]
    if len(thoughts) + sum(map(is_text, parts)) < len(parts):
        return {}
    reasoning = "".join(_joined(one) if isinstance(one, list) else str(one) for one in thoughts)
    return {"content": _joined(parts)} | ({"reasoning_content": reasoning} if reasoning else {})


def _joined(parts: list[Any]) -> str:
    return "".join(part["text"] for part in parts if is_text(part))


async def _lines_of(chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    """Split as bytes: text would also be split at U+2028, which JSON may hold as it is."""
    unfinished: list[bytes] = []
    async for chunk in chunks:
        *ended, rest = chunk.split(b"\n")
        for end in ended:
            line, unfinished = b"".join([*unfinished, end]), []
            yield line
        unfinished.append(rest)
    yield b"".join(unfinished)


def _transport_error() -> type[Exception]:
    import httpx2

    return httpx2.RequestError


def _broken(error: Exception) -> UpstreamError:
    return UpstreamError(SILENT if "Timeout" in type(error).__name__ else UNREACHABLE)


def _object(data: bytes) -> Document:
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(data), dict):
            return value
    return {}
