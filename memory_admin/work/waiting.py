"""`wait=true`: answers once the work that a request caused is done."""

import threading
import time
from collections.abc import Callable, Sequence
from contextvars import ContextVar

from django.conf import settings
from django.utils.translation import gettext as _

from companions.conversations.models import Message
from companions.errors import Unavailable
from memory_admin.queue.jobs import Ticket
from memory_admin.queue.llm import release_connection
from memory_admin.queue.models import Job
from memory_admin.work.pipeline import work_once

# A helper holds a connection and a core, so most of both are left to other requests.
_helpers = threading.Semaphore(6)
# The web server sets a sleep that ends the request if its client leaves.
sleeping: ContextVar[Callable[[float], None]] = ContextVar("sleeping", default=time.sleep)


def wait_for(
    ticket: Ticket,
    *,
    to_the_end: bool = False,
    in_process: bool = False,
    seconds: float | None = None,
    on_progress: Callable[[], object] = lambda: None,
) -> None:
    """Imported lines are waited for only `to_the_end`. If embedded, or `in_process`, the caller lends a hand."""
    started = time.monotonic()
    while job := Job.objects.filter(pk=ticket.job_id).first():
        on_progress()
        if job.served >= ticket.number and not to_the_end:
            return
        if job.error:
            message = _("The request is stored, but its work failed (%(error)s). It will be tried again.")
            raise Unavailable(message % {"error": job.error})
        waited = time.monotonic() - started
        if waited > (seconds or settings.WAIT_SECONDS):
            raise Unavailable(_("The request is stored, but its work is not done yet. Is a worker running?"))
        if not ((in_process or not settings.REDIS_URL) and _help_with(job)):
            _pause(waited)


def _help_with(job: Job) -> bool:
    if not _helpers.acquire(blocking=False):
        return False
    try:
        return work_once(job.pk)
    finally:
        _helpers.release()


def _pause(waited: float) -> None:
    release_connection()
    sleeping.get()(min(0.005 + waited / 10, 1))


def check_none_set_aside(person_id: int, client_ids: Sequence[str]) -> None:
    if failed := Message.objects.filter(person=person_id, client_id__in=client_ids, set_aside=True).first():
        message = _("The messages are stored, but the work on “%(id)s” failed (%(error)s). Staff can retry it.")
        raise Unavailable(message % {"id": failed.client_id, "error": failed.error})
