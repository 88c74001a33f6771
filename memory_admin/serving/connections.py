"""Drops connections on which a client has stopped. Uvicorn would wait for headers, and for a reader, for ever."""

import asyncio

from django.conf import settings
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol


class WatchedConnection(HttpToolsProtocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._check(before=None)

    def connection_lost(self, exc: Exception | None) -> None:
        self._next_check.cancel()
        super().connection_lost(exc)

    def _check(self, before: object) -> None:
        unsent = self.transport.get_write_buffer_size()
        is_clients_turn = unsent or self.cycle is None or self.cycle.response_complete
        now = (self.cycle, unsent) if is_clients_turn else None
        if now and now == before:
            self.transport.abort()
        self._next_check = self.loop.call_later(settings.CLIENT_SECONDS, self._check, now)
