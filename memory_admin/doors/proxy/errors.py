"""Failures in OpenAI's shape: ours, and the LLM's, which are passed on as it gave them."""

from collections.abc import Mapping
from typing import Any

from django.conf import settings
from django.http import JsonResponse

from companions.language.llm.trouble import is_about_the_key
from memory_admin.doors.common import Failure

TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
RETRY_HEADERS = ("retry-after", "retry-after-ms")
UNREACHABLE = Failure(502, "The LLM at LLM_BASE_URL could not be reached, or broke off.")
SILENT = Failure(504, "The LLM did not answer within LLM_TIMEOUT.")
GARBLED = Failure(502, "The LLM's answer is not a chat completion. Check LLM_BASE_URL.")


def error_body(failure: Failure) -> dict[str, Any]:
    kind = TYPES.get(failure.status, "server_error" if failure.status >= 500 else "invalid_request_error")
    codes = {
        (401, ""): "invalid_api_key",
        (404, "model"): "model_not_found",
        (404, "previous_response_id"): "previous_response_not_found",
    }
    code = codes.get((failure.status, failure.param))
    return {"error": {"message": failure.message, "type": kind, "param": failure.param or None, "code": code}}


def error_response(failure: Failure) -> JsonResponse:
    status = 400 if failure.status == 422 else failure.status
    return JsonResponse(error_body(failure), status=status, headers=failure.headers)


class UpstreamError(Exception):
    """`told` is what the LLM's server said in fields of OpenAI's, and in its own."""

    def __init__(self, failure: Failure, told: Mapping[str, Any] | None = None) -> None:
        self.failure = failure
        self.body = {"error": error_body(failure)["error"] | dict(told or {})}

    def response(self) -> JsonResponse:
        return JsonResponse(self.body, status=self.failure.status, headers=self.failure.headers)


def passed_on(status: int, error: Any, headers: Mapping[str, str]) -> UpstreamError:
    if is_about_the_key(status, error):
        # The client's key is fine, and the LLM's message may quote part of ours.
        return UpstreamError(Failure(502, f"The LLM refused this server's LLM_API_KEY ({status})."))
    told = error if isinstance(error, dict) else {"message": error if status < 500 and "<" not in str(error) else None}
    message, param = _complaint(told.get("message") or told.get("detail"))
    message = message.replace(settings.LLM_API_KEY, "…") if settings.LLM_API_KEY else message
    retry = {name: headers[name] for name in RETRY_HEADERS if name in headers}
    failure = Failure(status if status >= 400 else 502, message or f"The LLM answered {status}.", param, retry)
    own = {name: told[name] for name in ("type", "param", "code", "metadata", "innererror") if told.get(name)}
    return UpstreamError(failure, own)


def _complaint(message: Any) -> tuple[str, str]:
    """The text, and the field that it is about. Mistral gives a list of fields with what is wrong with each."""
    details = message.get("detail") if isinstance(message, dict) else message
    if not isinstance(details, list):
        return details if isinstance(details, str) else "", ""
    problems = [
        (".".join(str(part) for part in one["loc"] if part != "body"), one.get("msg"))
        for one in details
        if isinstance(one, dict) and isinstance(one.get("loc"), list)
    ]
    return "; ".join(f"{field}: {problem}" for field, problem in problems), problems[0][0] if problems else ""
