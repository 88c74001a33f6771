"""An OpenAI-compatible server on loopback that answers as a test tells it to.

llm.queue("Hello", Reply(status=429, headers={"Retry-After": "0"}))  # the next answers, in order
llm.otherwise = lambda call: call.said.upper()                       # once the queue is empty
llm.calls[-1].body, .headers, .system, .said, .left                  # what it was asked
"""

import json
import re
import select
import socket
import threading
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MODEL = "scripted"
USAGE = {"prompt_tokens": 11, "completion_tokens": 7, "total_tokens": 18}


@dataclass
class Reply:
    text: str | None = None
    tool_calls: list[tuple[str, dict]] = field(default_factory=list)  # (name, arguments)
    finish_reason: str | None = None
    status: int = 200  # From 400 up, `text` is the error's message.
    headers: dict[str, str] = field(default_factory=dict)
    raw: bytes | None = None  # The whole body, as it is.
    pieces: list[str] | None = None  # How a stream splits the text; by default into words.
    # These two act after that many pieces of a stream, and before any answer otherwise.
    hang_after: int | None = None  # Until `release()`, or until the client leaves.
    drop_after: int | None = None


@dataclass
class Call:
    path: str
    headers: dict[str, str]  # Names in lower case.
    body: dict
    hanging: threading.Event = field(default_factory=threading.Event)
    left: threading.Event = field(default_factory=threading.Event)  # The client went before the answer ended.

    @property
    def messages(self):
        return self.body.get("messages", [])

    @property
    def system(self):
        return "\n".join(str(one["content"]) for one in self.messages if one["role"] == "system")

    @property
    def said(self):
        return self.messages[-1]["content"]

    @property
    def everything(self):
        return json.dumps(self.body, ensure_ascii=False)


class ScriptedLLM:
    """An answer is a `Reply`, a text, a dict (sent as JSON text), or a function from a `Call` to one of these."""

    def __init__(self, otherwise="Noted."):
        self.otherwise, self.calls = otherwise, []
        self._queue, self._released = deque(), threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.script = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        self.environment = {"LLM_BASE_URL": self.url, "LLM_MODEL": MODEL}
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def queue(self, *answers):
        self._queue.extend(answers)

    def release(self):
        """Lets hanging answers go on, now and from now on."""
        self._released.set()

    def close(self):
        self.release()
        self._server.shutdown()
        self._server.server_close()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.close()

    def _answer(self, call):
        self.calls.append(call)
        answer = self._queue.popleft() if self._queue else self.otherwise
        answer = answer(call) if callable(answer) else answer
        if isinstance(answer, dict):
            answer = json.dumps(answer, ensure_ascii=False)
        return answer if isinstance(answer, Reply) else Reply(answer)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def do_GET(self):
        models = [{"id": MODEL, "object": "model", "created": 0, "owned_by": "tests"}]
        self._send(Reply(), {"object": "list", "data": models})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.call = Call(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        reply = self.server.script._answer(self.call)
        try:
            if body.get("stream") and reply.status == 200 and reply.raw is None:
                self._stream(reply)
            elif self._goes_on(reply, None):
                self._send(reply, self._whole(reply))
        except OSError:
            self.call.left.set()

    def _goes_on(self, reply, sent):
        if reply.hang_after is not None and sent in (None, reply.hang_after):
            self.call.hanging.set()
            while not self.server.script._released.wait(0.01):
                if select.select([self.connection], [], [], 0)[0] and not self.connection.recv(1, socket.MSG_PEEK):
                    raise ConnectionResetError
        return reply.drop_after is None or sent not in (None, reply.drop_after)

    def _start(self, reply, headers):
        self.send_response(reply.status)
        for name, value in {"Connection": "close", **headers, **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def _send(self, reply, document):
        data = json.dumps(document).encode() if reply.raw is None else reply.raw
        self._start(reply, {"Content-Type": "application/json", "Content-Length": str(len(data))})
        self.wfile.write(data)

    def handle(self):
        self.handle_one_request()

    def _envelope(self, kind, **more):
        return {"id": "chatcmpl-1", "object": kind, "created": 1, "model": self.call.body.get("model"), **more}

    def _whole(self, reply):
        if reply.status >= 400:
            return {"error": {"message": reply.text or "Scripted error.", "type": "scripted", "code": None}}
        message = {"role": "assistant", "content": reply.text or "".join(reply.pieces or []) or None}
        if reply.tool_calls:
            message["tool_calls"] = _tool_calls(reply)
        choice = {"index": 0, "message": message, "finish_reason": _finish_reason(reply)}
        return self._envelope("chat.completion", choices=[choice], usage=USAGE)

    def _stream(self, reply):
        self._start(reply, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        deltas = [{"content": piece} for piece in reply.pieces or re.findall(r"\s*\S+|\s+", reply.text or "")]
        for index, call in enumerate(_tool_calls(reply)):
            name, arguments = call["function"]["name"], call["function"]["arguments"]
            deltas.append({"tool_calls": [{**call, "index": index, "function": {"name": name, "arguments": ""}}]})
            deltas.append({"tool_calls": [{"index": index, "function": {"arguments": arguments}}]})
        self._delta({"role": "assistant", "content": ""})
        for sent in range(len(deltas) + 1):
            if not self._goes_on(reply, sent):
                return
            if sent < len(deltas):
                self._delta(deltas[sent])
        self._delta({}, _finish_reason(reply))
        if (self.call.body.get("stream_options") or {}).get("include_usage"):
            self._event(json.dumps(self._envelope("chat.completion.chunk", choices=[], usage=USAGE)))
        self._event("[DONE]")
        self.wfile.write(b"0\r\n\r\n")

    def _delta(self, delta, finish_reason=None):
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        self._event(json.dumps(self._envelope("chat.completion.chunk", choices=[choice])))

    def _event(self, data):
        event = f"data: {data}\n\n".encode()
        self.wfile.write(b"%x\r\n%s\r\n" % (len(event), event))


def _tool_calls(reply):
    return [
        {"id": f"call_{index}", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
        for index, (name, arguments) in enumerate(reply.tool_calls)
    ]


def _finish_reason(reply):
    return reply.finish_reason or ("tool_calls" if reply.tool_calls else "stop")
