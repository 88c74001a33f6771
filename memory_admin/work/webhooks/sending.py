"""Signing and posting deliveries, as the Standard Webhooks specification says. Nothing here touches the database."""

import asyncio
import functools
import json
import socket
import ssl
import time
from dataclasses import dataclass, field
from datetime import timedelta

import httpx2
from django.utils import timezone
from standardwebhooks import Webhook as Signer

from companions.accounts.models import Delivery, Webhook
from memory_admin.work.webhooks.addresses import Address, addresses_of, may_call

Problem = Delivery.Problem
# For the whole attempt, so that a receiver cannot hold a worker by answering a byte at a time.
TIMEOUT_SECONDS = 15.0


@dataclass(frozen=True)
class Outcome:
    problem: str = ""
    status: int | None = None
    retry_after: timedelta = timedelta()


@dataclass
class Batch:
    webhook: Webhook
    deliveries: list[Delivery]
    outcomes: list[Outcome] = field(default_factory=list)
    seconds: float = 0


def send(batches: list[Batch]) -> None:
    """All at once. Fills in each batch's outcomes."""

    async def everything() -> None:
        await asyncio.gather(*map(_send_batch, batches))

    asyncio.run(everything())


@functools.cache
def authorities() -> ssl.SSLContext:
    """The system's, or those in SSL_CERT_FILE."""
    return httpx2.create_ssl_context()


async def _send_batch(batch: Batch) -> None:
    started = time.monotonic()
    # A proxy from the environment would look the host up again, and a redirect could lead anywhere.
    async with httpx2.AsyncClient(
        verify=authorities(), trust_env=False, follow_redirects=False, timeout=None
    ) as client:
        batch.outcomes = await asyncio.gather(*(_attempt(client, batch.webhook, one) for one in batch.deliveries))
    batch.seconds = time.monotonic() - started


async def _attempt(client: httpx2.AsyncClient, webhook: Webhook, delivery: Delivery) -> Outcome:
    url = httpx2.URL(webhook.url)
    try:
        async with asyncio.timeout(TIMEOUT_SECONDS):
            found = await asyncio.to_thread(addresses_of, url)
            allowed = [address for address in found if may_call(address, encrypted=url.scheme == "https")]
            for address in allowed:
                try:
                    return await _post(client, url, address, *_signed(webhook, delivery))
                except httpx2.ConnectError:
                    continue
            return Outcome(Problem.CONNECTION if allowed else Problem.PRIVATE)
    except TimeoutError:
        return Outcome(Problem.TIMEOUT)
    except socket.gaierror:
        return Outcome(Problem.UNKNOWN_HOST)
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError):
        return Outcome(Problem.CONNECTION)


async def _post(
    client: httpx2.AsyncClient, url: httpx2.URL, address: Address, body: str, headers: dict[str, str]
) -> Outcome:
    """To the very address that was checked. The certificate is still checked against the host's name."""
    async with client.stream(
        "POST",
        url.copy_with(host=str(address)),
        content=body,
        headers={**headers, "Host": url.netloc.decode()},
        extensions={"sni_hostname": url.raw_host.decode()},
    ) as response:
        wait = response.headers.get("Retry-After", "")
        retry_after = timedelta(seconds=int(wait) if wait.isdecimal() and len(wait) < 7 else 0)
        return Outcome("" if response.is_success else Problem.STATUS, response.status_code, retry_after)


def _signed(webhook: Webhook, delivery: Delivery) -> tuple[str, dict[str, str]]:
    body = json.dumps({"type": delivery.event, "timestamp": delivery.created_at.isoformat(), "data": delivery.data})
    now = timezone.now()
    return body, {
        "Content-Type": "application/json",
        "User-Agent": "memory-admin",
        "webhook-id": delivery.message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(Signer(one).sign(delivery.message_id, now, body) for one in webhook.secrets),
    }
