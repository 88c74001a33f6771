"""Each client's share of a web process. All of this runs on the event loop, before any key is looked up."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

from django.conf import settings
from django.http.cookie import parse_cookie

from companions.accounts.keys import ORGANIZATION_PREFIX
from companions.errors import TooMany
from memory_admin import environment
from memory_admin.queue.storage import RETRY_SECONDS, TryLater
from memory_admin.work.request_threads import MOST_THREADS

Scope = dict[str, Any]
# These take a key and never a cookie.
DOORS = ("/api/", "/v1/", "/mem0/", "/mcp")
QUEUE_SECONDS = 5


@dataclass(frozen=True)
class Client:
    """A key, a browser's session, or else an address."""

    name: str
    most_requests: int


def header(scope: Scope, name: bytes) -> str:
    return b",".join(value for found, value in scope["headers"] if found == name).decode("latin-1")


def address_of(scope: Scope) -> tuple[str, int]:
    """Told to trust every proxy, uvicorn takes the first forwarded address, which the client may have written."""
    if environment.text("FORWARDED_ALLOW_IPS") == "*" and "," in (forwarded := header(scope, b"x-forwarded-for")):
        address = forwarded.rpartition(",")[2].strip()
        if address.count(":") == 1 or "]:" in address:
            address = address.rpartition(":")[0]
        return address.strip("[]"), 0
    return scope.get("client") or ("", 0)


def client_of(scope: Scope) -> Client:
    if scope["path"].startswith(DOORS):
        secret = "".join(header(scope, b"authorization").split()[-1:])
    else:
        secret = parse_cookie(header(scope, b"cookie")).get(settings.SESSION_COOKIE_NAME, "")
    if secret.startswith(ORGANIZATION_PREFIX):
        return Client(secret, settings.ORGANIZATION_KEY_REQUESTS)
    return Client(secret or f"from {scope['client'][0]}", settings.PERSONAL_KEY_REQUESTS)


class Allowance:
    """An amount that all clients draw on, and give back."""

    def __init__(self, of: str, *, total: int) -> None:
        self._of, self._left = of, total
        self._held: Counter[str] = Counter()

    @contextmanager
    def taking(self, client: Client, amount: int, *, most: int) -> Iterator[None]:
        if self._held[client.name] + amount > most:
            raise _over_share(self._of)
        if amount > self._left:
            raise TryLater(f"The server has too many {self._of}. Nothing was stored; send it again in a moment.")
        self._held[client.name] += amount
        self._left -= amount
        try:
            yield
        finally:
            self._left += amount
            self._held[client.name] -= amount
            if not self._held[client.name]:
                del self._held[client.name]


def _over_share(of: str) -> TooMany:
    return TooMany(f"This client has too many {of}. Nothing was stored; send it again in a moment.", RETRY_SECONDS)


_places: WeakValueDictionary[Client, asyncio.Semaphore] = WeakValueDictionary()
_threads = Allowance("requests open", total=MOST_THREADS)


@asynccontextmanager
async def place_for(client: Client) -> AsyncIterator[None]:
    """A burst queues behind the client's own requests for a moment, and holds no thread while it does."""
    places = _places.setdefault(client, asyncio.Semaphore(client.most_requests))
    try:
        async with asyncio.timeout(QUEUE_SECONDS):
            await places.acquire()
    except TimeoutError:
        raise _over_share(f"requests open (the limit is {client.most_requests})") from None
    try:
        with _threads.taking(client, 1, most=client.most_requests):
            yield
    finally:
        places.release()
