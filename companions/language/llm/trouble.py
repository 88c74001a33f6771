"""What can go wrong with the server, named without any of the words that were sent or received."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, Literal

Kind = Literal["unreachable", "timeout", "busy", "failing", "denied", "unpaid", "refused", "cut_off", "unreadable"]
DESCRIPTIONS: dict[Kind, str] = {
    "unreachable": "the server could not be reached",
    "timeout": "no answer in time",
    "busy": "rate limited",
    "failing": "server error",
    "denied": "check LLM_BASE_URL, LLM_MODEL and LLM_API_KEY",
    "unpaid": "the account is out of credit",
    "refused": "the request was refused",
    "cut_off": "the answer was cut off",
    "unreadable": "the answer could not be used",
}
# Parts of a request that some servers do not take.
PARAMETERS = ("max_tokens", "temperature", "response_format", "json_schema")
_MODERATION = re.compile(r"moderat|flagged|content.?(filter|policy)|guardrail|safety", re.IGNORECASE)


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
        raise _trouble(error.status_code, error.body, error.response.headers.get("retry-after", "")) from None
    except Trouble:
        raise
    except Exception as error:
        # The SDK checks no answer's shape, and lets its HTTP library's errors through once a stream has begun.
        names = " ".join(kind.__name__ for kind in type(error).__mro__)
        if "Timeout" in names:
            raise Trouble("timeout") from None
        if "Connection" in names or "TransportError" in names:
            raise Trouble("unreachable") from None
        if isinstance(error, openai.APIError):
            raise _trouble(status_of(error.body), error.body) from None
        raise Trouble("unreadable") from None


def error_in(answer: dict[str, Any]) -> Any:
    """OpenRouter answers 200 before it has a model's reply, so an error may stand where that should."""
    choices = answer.get("choices")
    first = choices[0] if choices and isinstance(choices, list) and isinstance(choices[0], dict) else {}
    return answer.get("error") or first.get("error")


def status_of(error: Any) -> int:
    """For an error that came inside an answer."""
    code = str(error.get("code")) if isinstance(error, dict) else ""
    return int(code) if re.fullmatch(r"[45]\d\d", code) else 502


def is_about_the_key(status: int, error: Any) -> bool:
    """A 403 is also how moderation refuses one request."""
    return status == 401 or (status == 403 and not _MODERATION.search(json.dumps(error, default=str)))


def check_answer(answer: dict[str, Any]) -> None:
    if error := error_in(answer):
        raise _trouble(status_of(error), error)


def _trouble(status: int, error: Any, retry_after: str = "") -> Trouble:
    complaint = json.dumps(error, default=str)
    about = next((name for name in PARAMETERS if name in complaint), "")
    return Trouble(_kind_of(status, error), status=status, retry_after=_seconds(retry_after), about=about)


def _kind_of(status: int, error: Any) -> Kind:
    if status in (402, 429):
        return "busy" if status == 429 else "unpaid"
    if status in (404, 405) or is_about_the_key(status, error):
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
