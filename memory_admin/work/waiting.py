"""`wait=true`: answers once the work that a request caused is done."""

import time
from collections.abc import Callable, Sequence

from django.conf import settings
from django.utils.translation import gettext as _

from companions.conversations.models import Message
from companions.errors import Unavailable
from memory_admin.queue.jobs import Ticket
from memory_admin.queue.llm import release_connection
from memory_admin.queue.models import Job
from memory_admin.work.pipeline import work_once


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
        if not ((in_process or not settings.REDIS_URL) and work_once(job.pk)):
            _pause(waited)


def _pause(waited: float) -> None:
    release_connection()
    time.sleep(min(0.005 + waited / 10, 0.5))


def check_none_set_aside(person_id: int, client_ids: Sequence[str]) -> None:
    if failed := Message.objects.filter(person=person_id, client_id__in=client_ids, set_aside=True).first():
        message = _("The messages are stored, but the work on “%(id)s” failed (%(error)s). Staff can retry it.")
        raise Unavailable(message % {"id": failed.client_id, "error": failed.error})
