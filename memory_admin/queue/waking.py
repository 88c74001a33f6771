"""Tells workers that there is work. A wake-up may be lost: the sweep then finds what it was for."""

import contextlib
import functools
import logging
import os
import queue
import threading

from django.conf import settings

log = logging.getLogger(__name__)
embedded_alarm = threading.Event()


def wake() -> None:
    if not settings.REDIS_URL:
        embedded_alarm.set()
        return
    with contextlib.suppress(queue.Full):
        _outbox(os.getpid()).put_nowait(None)


@functools.cache
def _outbox(pid: int) -> queue.Queue[None]:
    """A thread publishes, so no request waits for a slow broker. One a process: threads do not survive a fork."""
    outbox: queue.Queue[None] = queue.Queue(maxsize=8)
    threading.Thread(target=_publish, args=[outbox], name="wake", daemon=True).start()
    return outbox


def _publish(outbox: queue.Queue[None]) -> None:
    from memory_admin.celery import DRAIN, app  # The embedded mode never pays for importing Celery.

    while True:
        outbox.get()
        try:
            app.send_task(DRAIN, retry=False, expires=60)
        except Exception as error:
            log.warning("The broker took no wake-up (%s); the sweep will catch up.", type(error).__name__)
