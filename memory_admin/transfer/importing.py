"""The worker's step that carries an import on, and the ways in which one ends."""

import logging
import time
from collections.abc import Callable
from datetime import timedelta
from uuid import UUID

from django.db import InterfaceError, OperationalError, connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from companions.accounts import webhooks
from companions.accounts.locking import Stale, locked, unchanged
from companions.accounts.models import Person
from companions.conversations.readers.items import Fact, Line, Skipped
from companions.conversations.readers.problems import Unreadable, gettext_noop
from companions.errors import NotFound
from memory_admin.queue import spool
from memory_admin.queue.storage import is_out_of_room
from memory_admin.transfer import facts, reading, restoring
from memory_admin.transfer.lines import store_read_lines
from memory_admin.transfer.models import Import
from memory_admin.transfer.report import stored_form, without_names

log = logging.getLogger(__name__)

MAX_ATTEMPTS = 5
KEPT_FOR_ANSWER = timedelta(days=1)
STEP_SECONDS = 0.3
# SQLite has one writer and no queue: those who wait try again about this often, and must find the lock free.
REST_SECONDS = 0.025


def find_import(person: Person, identifier: str) -> Import:
    try:
        return person.imports.get(uid=UUID(identifier))
    except (ValueError, Import.DoesNotExist):
        raise NotFound(_("No such import.")) from None


def cancel(person: Person, job: Import) -> None:
    """What was stored stays."""
    with locked(person):
        job.refresh_from_db()
        if job.is_running or job.question:
            _end(person, job, Import.State.CANCELLED)


def has_unfinished(person: Person) -> bool:
    return person.imports.running().exists()


def may_add_lines(person: Person) -> bool:
    """Lines that count as received earlier may still be stored."""
    return _with_files().filter(person=person).exists()


def _with_files() -> QuerySet[Import]:
    return Import.objects.running() | Import.objects.waiting()


def stop_waiting(job: Import) -> None:
    """Removes the file of one that asked a question, unless the answer has just come."""
    problem = {key: value for key, value in (job.problem or {}).items() if key != "question"}
    if Import.objects.waiting().filter(pk=job.pk).update(problem=problem, options={}):
        _remove_file(job)


def tidy() -> None:
    """Removes what killed processes left behind, files that got no answer, and the names that old reports quote."""
    for job in Import.objects.filter(state=Import.State.FAILED, ended_at__lt=timezone.now() - KEPT_FOR_ANSWER):
        if job.question:
            stop_waiting(job)
        if job.problem and (problem := without_names(job.problem)) != job.problem:
            Import.objects.filter(pk=job.pk, ended_at=job.ended_at).update(problem=problem)
    spool.discard_abandoned(_with_files().values_list("uid", flat=True))
    spool.close_ended()


def advance(person: Person) -> bool:
    """A worker's step: a few batches of the person's oldest import. False if there is none."""
    spool.close_ended()
    deadline = time.monotonic() + STEP_SECONDS
    if not _advance_once(person):
        return False
    while True:
        if connection.vendor == "sqlite":
            time.sleep(REST_SECONDS)
        if time.monotonic() > deadline or not _advance_once(person):
            return True


def _advance_once(person: Person) -> bool:
    job = person.imports.running().select_related("companion").order_by("pk").first()
    if job is None:
        return False
    if job.attempts >= MAX_ATTEMPTS:
        _fail(person, job, Unreadable(gettext_noop("The worker stopped again and again on this file.")))
        return True
    if job.options["companion_names"] and job.companion is None:
        _fail(person, job, Unreadable(gettext_noop("The companion was deleted.")))
        return True
    jobs = Import.objects.filter(pk=job.pk)
    jobs.update(attempts=F("attempts") + 1)
    current = reading.reading_of(job)
    try:
        _store(person, job, current.batch_at(job.position), current.progress)
    except (Stale, NotFound):
        jobs.update(attempts=0)
        spool.keep_open(job.uid, current)
        raise
    except Exception as error:
        current.close()
        if is_out_of_room(error):
            jobs.update(attempts=0)
            raise
        if isinstance(error, OperationalError | InterfaceError):
            raise
        # Trying again would fail again, and hold up the rest of the person's work each time.
        log.exception("Import %s failed.", job.pk)
        problem = Unreadable(gettext_noop("The import failed unexpectedly (%(error)s)."), error=type(error).__name__)
        _fail(person, job, problem)
    else:
        if job.is_running:
            spool.keep_open(job.uid, current)
        else:
            current.close()
    return True


def _store(person: Person, job: Import, batch: reading.Batch, progress: float) -> None:
    write = _prepare(person, job, batch.items) if batch.items else lambda: None
    with unchanged(person):
        # It was cancelled meanwhile, or a worker whose lease had run out stored this batch.
        stored = person.imports.running().filter(pk=job.pk, position=job.position).values("options", "notices").first()
        if stored is None:
            return
        # Its stories may have been marked meanwhile.
        job.options, job.notices = stored["options"], stored["notices"]
        write()
        for aside in batch.asides:
            (job.skip if isinstance(aside, Skipped) else job.notice)(aside.reason, aside.count)
        job.position += len(batch)
        job.progress, job.attempts = max(job.progress, min(progress, 0.99)), 0
        if batch.is_last:
            _end(person, job, Import.State.FAILED if batch.problem else Import.State.DONE, batch.problem)
        else:
            job.save()


def _prepare(person: Person, job: Import, items: list) -> Callable[[], None]:
    """Does what may call a model, and gives the write to make under the lock."""
    companion = job.companion
    if isinstance(items[0], Line):
        if companion is None:
            return lambda: job.skip("no_companion_named", len(items))
        return lambda: store_read_lines(person, job, companion, items)
    if isinstance(items[0], Fact):
        if companion and companion.is_psychologist:
            return lambda: job.skip("psychologist", len(items))
        return facts.prepare(person, job, items)
    return restoring.prepare(person, job, items)


def _fail(person: Person, job: Import, problem: Unreadable) -> None:
    with locked(person):
        job.refresh_from_db()
        if job.is_running:
            _end(person, job, Import.State.FAILED, problem)


def _end(person: Person, job: Import, state: str, problem: Unreadable | None = None) -> None:
    if job.is_restore:
        restoring.finish(person, job)
    job.state, job.ended_at = state, timezone.now()
    job.problem = stored_form(problem) if problem else None
    if not job.question:
        job.options = {}
        _remove_file(job)
    if state == Import.State.DONE:
        job.progress = 1
    job.save()
    # The organization is never told who talks to a psychologist or a confidential companion.
    if not (job.companion and (job.companion.is_psychologist or job.companion.confidential)):
        webhooks.announce(person, [(webhooks.Event.IMPORT_FINISHED, {"import": str(job.uid), "state": state})])


def _remove_file(job: Import) -> None:
    path = spool.path_of(job.person_id, job.uid)
    transaction.on_commit(lambda: path.unlink(missing_ok=True))
