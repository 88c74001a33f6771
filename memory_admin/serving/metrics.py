"""Prometheus metrics. Labels name routes and events, never people."""

import shutil
import time
from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.db.models import Sum
from django.http import HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare
from django.utils.deprecation import MiddlewareMixin
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Histogram, ProcessCollector, generate_latest
from prometheus_client.metrics_core import GaugeMetricFamily
from prometheus_client.registry import Collector

from collective.models import OrganizationRollup
from companions.conversations.models import Message
from companions.errors import NotFound
from memory_admin.queue.health import worker_health

registry = CollectorRegistry()
requests = Histogram("memory_admin_request_seconds", "Time to answer.", ["route", "status"], registry=registry)


class Work(Collector):
    """Read from the database, so every web process reports the same for the whole deployment."""

    def collect(self) -> Iterator[GaugeMetricFamily]:
        health = worker_health()
        totals = OrganizationRollup.objects.aggregate(people=Sum("people"), facts=Sum("facts"))
        waiting = Message.objects.filter(set_aside=False)
        gauges = {
            "worker_up": ("Whether a worker has swept lately.", health.running),
            "encoder_ready": ("Whether that worker has its encoder.", health.encoder == "ready"),
            "llm_failing": ("Whether the LLM failed lately.", bool(health.llm_trouble)),
            "disk_free_bytes": ("Room left for the data folder.", shutil.disk_usage(settings.DATA_DIR).free),
            "backlog_people": ("People whose work is waiting.", health.backlog),
            "failing_people": ("People whose work is backing off.", health.failing),
            "lines_to_index": ("Lines that have no vectors yet.", waiting.filter(to_index=True).count()),
            "lines_to_learn": ("Lines not yet learnt from.", waiting.filter(to_learn=True).count()),
            "lines_set_aside": ("Lines whose work kept failing.", Message.objects.filter(set_aside=True).count()),
            "people_with_memory": ("People who have memory.", totals["people"] or 0),
            "active_facts": ("Facts that have consensus.", totals["facts"] or 0),
        }
        for name, (meaning, value) in gauges.items():
            yield GaugeMetricFamily(f"memory_admin_{name}", meaning, value=float(value))


registry.register(Work())
ProcessCollector(registry=registry)


class MeasuringMiddleware(MiddlewareMixin):
    def process_request(self, request: Any) -> None:
        request.started = time.perf_counter()

    def process_response(self, request: Any, response: HttpResponse) -> HttpResponse:
        route = request.resolver_match.route if request.resolver_match else "other"
        requests.labels(route, response.status_code).observe(time.perf_counter() - request.started)
        return response


@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        raise NotFound("Metrics are off until MEMORY_ADMIN_METRICS_TOKEN is set.")
    if not constant_time_compare(request.headers.get("Authorization", ""), f"Bearer {settings.METRICS_TOKEN}"):
        return HttpResponse(status=401, headers={"WWW-Authenticate": "Bearer"})
    return HttpResponse(generate_latest(registry), content_type=CONTENT_TYPE_LATEST)
