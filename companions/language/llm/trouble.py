"""What can go wrong with the server, named without any of the words that were sent or received."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Literal

Kind = Literal["unreachable", "timeout", "busy", "failing", "denied", "refused", "cut_off", "unreadable"]
DESCRIPTIONS: dict[Kind, str] = {
    "unreachable": "the server could not be reached",
    "timeout": "no answer in time",
    "busy": "rate limited",
    "failing": "server error",
    "denied": "check LLM_BASE_URL, LLM_MODEL and LLM_API_KEY",
    "refused": "the request was refused",
    "cut_off": "the answer was cut off",
    "unreadable": "the answer could not be used",
}
# Parts of a request that some servers do not take.
PARAMETERS = ("max_tokens", "temperature", "response_format", "json_schema")


class Trouble(Exception):
    def __init__(self, kind: Kind, *, status: int = 0, retry_after: float | None = None, about: str = "") -> None:
        super().__init__(DESCRIPTIONS[kind] + (f" (HTTP {status})" if status else ""))
        self.kind, self.status, self.retry_after, self.about = kind, status, retry_after, about


@contextmanager
def as_trouble() -> Iterator[None]:
    """Around the SDK only. Its errors quote the server, which may quote the person, so they are not chained."""
    import openai

    try:
        yield
    except openai.APIStatusError as error:
        complaint = json.dumps(error.body, default=str)
        about = next((name for name in PARAMETERS if name in complaint), "")
        wait = _seconds(error.response.headers.get("retry-after", ""))
        raise Trouble(_kind_of(error.status_code), status=error.status_code, retry_after=wait, about=about) from None
    except Trouble:
        raise
    except Exception as error:
        # The SDK checks no answer's shape, and lets its HTTP library's errors through once a stream has begun.
        names = " ".join(kind.__name__ for kind in type(error).__mro__)
        if "Timeout" in names:
            raise Trouble("timeout") from None
        if "Connection" in names or "TransportError" in names:
            raise Trouble("unreachable") from None
        raise Trouble("failing" if isinstance(error, openai.APIError) else "unreadable") from None


def _kind_of(status: int) -> Kind:
    if status == 429:
        return "busy"
    if status in (401, 402, 403, 404, 405):
        return "denied"
    return "failing" if status >= 500 or status in (408, 409) else "refused"


def _seconds(retry_after: str) -> float | None:
    """The header is a number of seconds, or a date."""
    try:
        seconds = float(retry_after)
    except ValueError:
        try:
            seconds = (parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds()
        except (ValueError, TypeError, OverflowError):
            return None
    return max(seconds, 0) if math.isfinite(seconds) else None
