"""The embedded mode's workers and beat: threads inside `serve`."""

import logging
import threading
import time
from collections.abc import Callable

from django.conf import settings
from django.db import close_old_connections

from memory_admin.queue.models import Job
from memory_admin.queue.waking import embedded_alarm
from memory_admin.work import upkeep
from memory_admin.work.pipeline import drain
from memory_admin.work.webhooks.rounds import deliver_due

log = logging.getLogger(__name__)
# Two, so that one person's slow LLM call or long batch does not hold everyone else up.
WORKERS = 2


def start() -> None:
    # A lease held now belongs to a `serve` that was killed. Were it another process's, doubled work is harmless.
    Job.objects.update(lease=None, lease_until=None)
    for task in [_upkeep, _deliver, *[_work] * WORKERS]:
        threading.Thread(target=_forever, args=[task], name="work", daemon=True).start()


def _forever(task: Callable[[], None]) -> None:
    while True:
        try:
            task()
        except Exception:
            log.exception("A worker thread failed, and goes on.")
            close_old_connections()
            time.sleep(1)


def _work() -> None:
    embedded_alarm.clear()
    if not drain(seconds=60):
        close_old_connections()
        embedded_alarm.wait(timeout=1)


def _deliver() -> None:
    if not deliver_due():
        close_old_connections()
        time.sleep(1)


def _upkeep() -> None:
    upkeep.sweep()
    upkeep.nightly()
    close_old_connections()
    time.sleep(settings.SWEEP_SECONDS)
