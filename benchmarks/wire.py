"""The lightest HTTP client, so that the benchmarks time the server and leave it the processor."""

import http.client
import json
from typing import Any
from urllib.parse import urlencode


class Wire:
    """One kept-alive connection to the REST API on loopback."""

    def __init__(self, port: int, key: str) -> None:
        self._port = port
        self._headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
        self.reconnect()

    def reconnect(self) -> None:
        """For after a pause: the server closes a connection that is idle for five seconds."""
        self._link = http.client.HTTPConnection("127.0.0.1", self._port, timeout=600)

    def call(self, method: str, path: str, body: Any = None, **query: Any) -> Any:
        data = None if body is None else json.dumps(body).encode()
        self._link.request(method, f"/api/v1{path}?{urlencode(query)}", data, self._headers)
        reply = self._link.getresponse()
        content = reply.read()
        if reply.status >= 300:
            raise RuntimeError(f"{method} {path} answered {reply.status}: {content[:200]!r}")
        return json.loads(content) if content else None
