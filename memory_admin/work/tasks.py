"""Celery's tasks. They carry no arguments: a task only says that the database may hold work."""

import time

from celery.signals import task_postrun
from django.db import close_old_connections

from memory_admin.celery import DELIVER, DRAIN, NIGHTLY, SWEEP, app
from memory_admin.queue import jobs
from memory_admin.queue.waking import wake
from memory_admin.work import pipeline, upkeep
from memory_admin.work.webhooks.rounds import deliver_due

# Short turns, so that the sweep, which waits in the same queue, is never far behind.
TURN_SECONDS = 5

task_postrun.connect(close_old_connections)


@app.task(name=DRAIN)
def drain() -> None:
    if pipeline.drain(TURN_SECONDS):
        wake()


@app.task(name=SWEEP)
def sweep() -> None:
    upkeep.sweep()
    for _ in jobs.claimable().values_list("pk")[:8]:
        wake()


@app.task(name=DELIVER)
def deliver() -> None:
    deadline = time.monotonic() + TURN_SECONDS
    while deliver_due() and time.monotonic() < deadline:
        pass


@app.task(name=NIGHTLY)
def nightly() -> None:
    upkeep.nightly()
