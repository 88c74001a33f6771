"""Whether the service is up, and the state of each of its parts."""

from typing import Any

from django.conf import settings
from django.db import Error, connection
from django.http import HttpRequest, JsonResponse
from django.utils import timezone
from django.views.decorators.http import require_safe

from companions.language.reader.networks import models_state
from memory_admin.queue import storage
from memory_admin.queue.health import worker_health

TROUBLES = ("unavailable", "loading", "silent", "failing", "full")


@require_safe
def healthz(request: HttpRequest) -> JsonResponse:
    """200 once the server takes requests and its database answers."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    return JsonResponse({"status": "ok"})


@require_safe
def readyz(request: HttpRequest) -> JsonResponse:
    """503 only if the database takes no writes. Without anything else, messages are taken and caught up with later."""
    report: dict[str, Any] = {"broker": _broker(), "model": models_state(settings.ENCODER)}
    try:
        health = worker_health()
    except Error as error:
        return _down(report | _storage("full" if storage.is_out_of_room(error) else "unavailable"))
    report |= _storage(storage.database_state())
    waited = (timezone.now() - health.waiting_since).total_seconds() if health.waiting_since else 0
    report |= {
        "worker": "ok" if health.running else "silent",
        "llm": "unused" if not settings.LLM_BASE_URL else "failing" if health.llm_trouble else "ok",
        "backlog": {"people": health.backlog, "failing": health.failing, "oldest_seconds": round(waited)},
    }
    if report["database"] != "ok":
        return _down(report)
    degraded = health.failing or any(state in TROUBLES for state in report.values())
    return JsonResponse({"status": "degraded" if degraded else "ok", **report})


def _down(report: dict[str, Any]) -> JsonResponse:
    return JsonResponse({"status": "down", **report}, status=503, headers={"Retry-After": str(storage.RETRY_SECONDS)})


def _storage(database: str) -> dict[str, str]:
    full = database == "full" or storage.data_folder_is_full() or storage.lately_out_of_room()
    return {"database": database, "disk": "full" if full else "ok"}


def _broker() -> str:
    if not settings.REDIS_URL:
        return "unused"
    import redis

    try:
        with redis.Redis.from_url(settings.REDIS_URL, socket_timeout=1, socket_connect_timeout=1) as client:
            client.ping()
    except redis.RedisError:
        return "unavailable"
    return "ok"
