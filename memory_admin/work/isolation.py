"""Finds the one line that makes a step fail, and sets it aside so that the rest can go on."""

import logging
from collections.abc import Callable

from django.db import InterfaceError, OperationalError, transaction
from django.db.models import QuerySet

from companions.accounts.locking import Stale
from companions.accounts.models import Person
from companions.conversations.models import Message
from companions.conversations.pending import Stage, pending_lines
from companions.errors import NotFound
from memory_admin.queue.jobs import request_for_all

log = logging.getLogger(__name__)
ATTEMPTS = 3
ONE_BY_ONE = 64
NOT_THE_LINES_FAULT = (Stale, NotFound, OperationalError, InterfaceError)


def isolating(step: Callable[..., bool], stage: Stage, person: Person, *, after_crashes: bool) -> bool:
    """Runs the step on a batch; if that fails, or killed workers before, on one line at a time."""
    if not after_crashes:
        try:
            return step(person)
        except NOT_THE_LINES_FAULT:
            raise
        except Exception:
            log.exception("A batch of person %s failed; trying its lines one by one.", person.pk)
    worked = False
    for _ in range(ONE_BY_ONE):
        if not _try_first_line(step, stage, person):
            break
        worked = True
    return worked


def _try_first_line(step: Callable[..., bool], stage: Stage, person: Person) -> bool:
    line = pending_lines(person, stage).only("attempts", "error").first()
    if line is None:
        return False
    row = Message.objects.filter(pk=line.pk)
    if line.attempts >= ATTEMPTS:
        row.update(set_aside=True)
        log.error("Line %s is set aside after %s attempts (%s).", line.pk, line.attempts, line.error)
        return True
    # Counted beforehand, since a line that kills the process leaves no chance afterwards.
    row.update(attempts=line.attempts + 1, error="WorkerLost")
    try:
        worked = step(person, limit=1)
    except NOT_THE_LINES_FAULT:
        row.update(attempts=line.attempts, error=line.error)
        raise
    except Exception as error:
        row.update(error=type(error).__name__)
        return True
    row.update(attempts=0, error="")
    return worked


def retry_lines(lines: QuerySet[Message]) -> int:
    with transaction.atomic():
        set_aside = lines.filter(set_aside=True)
        request_for_all(set_aside.values_list("person_id", flat=True))
        return set_aside.update(set_aside=False, attempts=0, error="")
