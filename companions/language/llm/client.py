"""Clients for the one server that the operator named."""

import asyncio
import os
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, urlsplit

if TYPE_CHECKING:
    from openai import AsyncOpenAI, OpenAI

CONNECT_SECONDS = 5
# Azure takes its keys in a header of its own.
AZURE_HOSTS = (".azure.com", ".azure.us", ".azure.cn", ".azure-api.net")


@dataclass(frozen=True)
class Endpoint:
    base_url: str
    model: str
    api_key: str = field(default="", repr=False)
    timeout: float = 60

    def __post_init__(self) -> None:
        if not (self.base_url and self.model):
            raise ValueError("An LLM needs both LLM_BASE_URL and LLM_MODEL")


def configured(settings: Any) -> Endpoint | None:
    """The LLM that the settings name, if any."""
    if not settings.LLM_BASE_URL:
        return None
    return Endpoint(settings.LLM_BASE_URL, settings.LLM_MODEL, settings.LLM_API_KEY, settings.LLM_TIMEOUT)


@lru_cache(maxsize=4)
def sync_client(endpoint: Endpoint) -> "OpenAI":
    """Shared, so not to be closed. It never retries by itself."""
    from openai import OpenAI

    return OpenAI(**_options(endpoint))


def async_client(endpoint: Endpoint) -> "AsyncOpenAI":
    """Shared within the running event loop, so not to be closed. It never retries by itself."""
    return _async_client(endpoint, asyncio.get_running_loop())


@lru_cache(maxsize=4)
def _async_client(endpoint: Endpoint, loop: asyncio.AbstractEventLoop) -> "AsyncOpenAI":
    from openai import AsyncOpenAI

    return AsyncOpenAI(**_options(endpoint))


def _options(endpoint: Endpoint) -> dict[str, Any]:
    """The SDK fills what is left out from OPENAI_* variables, whose keys were not meant for this server."""
    from openai import Omit, Timeout

    key = endpoint.api_key or "none"
    ambient = [line.partition(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n")]
    unwanted = [name for name in ambient if name and name.lower() != "authorization"]
    headers = dict.fromkeys(["OpenAI-Organization", "OpenAI-Project", *unwanted], Omit())
    url = urlsplit(endpoint.base_url)
    query = dict(parse_qsl(url.query, keep_blank_values=True))
    is_azure = "api-version" in query or (url.hostname or "").endswith(AZURE_HOSTS)
    return {
        "base_url": url._replace(query="").geturl(),
        "default_query": query,
        "api_key": key,
        "admin_api_key": "",
        "default_headers": {**headers, "Authorization": f"Bearer {key}", **({"api-key": key} if is_azure else {})},
        "timeout": Timeout(endpoint.timeout, connect=min(CONNECT_SECONDS, endpoint.timeout)),
        "max_retries": 0,
    }
