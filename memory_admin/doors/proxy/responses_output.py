"""Writes a chat completion as a response of `/v1/responses`, and its chunks as that protocol's events."""

import json
import time
from collections.abc import AsyncIterator, Iterator
from itertools import count
from typing import Any

from companions.language.llm.reading import ReasoningFilter
from memory_admin.actions.turns.messages import answer_in
from memory_admin.doors.proxy.errors import UpstreamError
from memory_admin.doors.proxy.responses_input import new_id
from memory_admin.doors.proxy.upstream import KEEP_ALIVE, Answer, Document, calls_in, first_choice

# What a response repeats of its request, with the defaults.
REPEATED: Document = {
    **dict.fromkeys(["instructions", "previous_response_id", "max_output_tokens", "temperature", "top_p", "reasoning"]),
    "metadata": {},
    "parallel_tool_calls": True,
    "store": True,
    "text": {"format": {"type": "text"}},
    "tool_choice": "auto",
    "tools": [],
}
UNFINISHED = {"length": "max_output_tokens", "content_filter": "content_filter"}
TEXT = "text"


class ResponseWriter:
    def __init__(self, response_id: str, request: Document) -> None:
        repeated = {name: default if request.get(name) is None else request[name] for name, default in REPEATED.items()}
        self._response: Document = repeated | {
            "id": response_id or new_id("resp"),
            "object": "response",
            "created_at": int(time.time()),
            "model": request["model"],
            "status": "in_progress",
            "output": [],
            **dict.fromkeys(["error", "incomplete_details", "usage"]),
        }
        # The place in the output of the message, and of each tool call.
        self._places: dict[str, int] = {}
        self._reasoning = ReasoningFilter()
        self._numbers = count()

    async def whole(self, answer: Answer) -> Document:
        async for _event in self._events(answer):
            pass
        return self._response

    async def streamed(self, answer: Answer) -> AsyncIterator[bytes]:
        yield self._event("created", response=self._response)
        yield self._event("in_progress", response=self._response)
        try:
            async for event in self._events(answer):
                yield event
        except UpstreamError as error:
            told = error.body["error"]
            code = "rate_limit_exceeded" if error.failure.status == 429 else "server_error"
            self._response |= {"status": "failed", "error": {"code": code, "message": told["message"]}}
        yield self._event(self._response["status"], response=self._response)

    async def _events(self, answer: Answer) -> AsyncIterator[bytes]:
        if answer.is_stream:
            async for chunk in answer.chunks():
                for event in [KEEP_ALIVE] if chunk is None else self._add(chunk, "delta"):
                    yield event
        else:
            for event in self._add(await answer.whole(), "message"):
                yield event
        for event in self._finish():
            yield event

    def _add(self, document: Document, part: str) -> Iterator[bytes]:
        choice = first_choice(document)
        message = choice[part] if isinstance(choice.get(part), dict) else {}
        if isinstance(content := message.get("content"), str):
            yield from self._add_text(self._reasoning.feed(content) if part == "delta" else answer_in(content))
        for key, call in calls_in(message):
            if key not in self._places:
                item = {"type": "function_call", "call_id": call["id"], "name": call["name"], "arguments": ""}
                yield self._open(key, {"id": new_id("fc"), **item})
            self._item(key)["arguments"] += call["arguments"]
            if call["arguments"]:
                yield self._event("function_call_arguments.delta", **self._about(key), delta=call["arguments"])
        if reason := UNFINISHED.get(str(choice.get("finish_reason"))):
            self._response["incomplete_details"] = {"reason": reason}
        if isinstance(document.get("usage"), dict):
            self._response["usage"] = _usage(document["usage"])

    def _add_text(self, text: str) -> Iterator[bytes]:
        if not text:
            return
        if TEXT not in self._places:
            yield self._open(TEXT, {"id": new_id("msg"), "type": "message", "role": "assistant", "content": []})
            part = {"type": "output_text", "text": "", "annotations": []}
            self._item(TEXT)["content"].append(part)
            yield self._event("content_part.added", **self._about(TEXT), content_index=0, part=part)
        self._item(TEXT)["content"][0]["text"] += text
        yield self._event("output_text.delta", **self._about(TEXT), content_index=0, delta=text, logprobs=[])

    def _finish(self) -> Iterator[bytes]:
        status = self._response["status"] = "incomplete" if self._response["incomplete_details"] else "completed"
        for key, place in self._places.items():
            item, about = self._item(key), self._about(key)
            if key == TEXT:
                [part] = item["content"]
                yield self._event("output_text.done", **about, content_index=0, text=part["text"], logprobs=[])
                yield self._event("content_part.done", **about, content_index=0, part=part)
            else:
                yield self._event(
                    "function_call_arguments.done", **about, name=item["name"], arguments=item["arguments"]
                )
            item["status"] = status
            yield self._event("output_item.done", output_index=place, item=item)

    def _open(self, key: str, item: Document) -> bytes:
        self._places[key] = len(self._places)
        self._response["output"].append(item | {"status": "in_progress"})
        return self._event("output_item.added", output_index=self._places[key], item=self._item(key))

    def _item(self, key: str) -> Document:
        item: Document = self._response["output"][self._places[key]]
        return item

    def _about(self, key: str) -> Document:
        return {"item_id": self._item(key)["id"], "output_index": self._places[key]}

    def _event(self, name: str, /, **fields: Any) -> bytes:
        data = json.dumps({"type": f"response.{name}", "sequence_number": next(self._numbers), **fields})
        return f"event: response.{name}\ndata: {data}\n\n".encode()


def _usage(usage: Document) -> Document:
    def detail(group: str, name: str) -> Document:
        return {name: (usage[group].get(name) if isinstance(usage.get(group), dict) else 0) or 0}

    return {
        "input_tokens": usage.get("prompt_tokens", 0),
        "input_tokens_details": detail("prompt_tokens_details", "cached_tokens"),
        "output_tokens": usage.get("completion_tokens", 0),
        "output_tokens_details": detail("completion_tokens_details", "reasoning_tokens"),
        "total_tokens": usage.get("total_tokens", 0),
    }
