"""Starting an import, and the worker's step that carries it on."""

import logging
import time
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from datetime import timedelta
from uuid import UUID

from django.db import InterfaceError, OperationalError, connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from companions.accounts import webhooks
from companions.accounts.locking import Stale, locked, unchanged
from companions.accounts.models import Person
from companions.accounts.validation import check_choice, check_text
from companions.conversations.cast import find_companion
from companions.conversations.models import Companion
from companions.conversations.readers import own
from companions.conversations.readers.dates import DATE_ORDERS
from companions.conversations.readers.items import Fact, Line, Skipped
from companions.conversations.readers.problems import TooLarge, Unreadable, gettext_noop, shown
from companions.conversations.readers.upload import open_upload
from companions.errors import Invalid, NotFound
from memory_admin.queue import spool
from memory_admin.queue.jobs import Ticket, request_work
from memory_admin.transfer import facts, reading, restoring
from memory_admin.transfer.lines import store_read_lines
from memory_admin.transfer.models import Import
from memory_admin.transfer.report import problem_text, stored_form, without_names

log = logging.getLogger(__name__)

MAX_RUNNING = 5
MAX_ATTEMPTS = 5
NAMES_KEPT = timedelta(days=1)
STEP_SECONDS = 0.3
# SQLite has one writer and no queue: those who wait try again about this often, and must find the lock free.
REST_SECONDS = 0.025
LISTS_OF_MEMORIES = ("mem0", "memories")


class FileTooLarge(Invalid):
    status = 413


@dataclass(frozen=True, kw_only=True)
class Choices:
    """What the caller can say about a file. docs/importing.md explains each."""

    name: str = ""
    format: str = ""
    encoding: str = ""
    date_order: str = ""
    file_user: str = ""
    speaker: str = ""


def start(
    person: Person, chunks: Iterable[bytes], *, companion: Companion | None, choices: Choices, trusted: bool = False
) -> tuple[Import, Ticket]:
    """Keeps the file and queues it, or refuses it and keeps nothing."""
    for field, value in asdict(choices).items():
        check_text(field, value, limit=255, required=False)
    if choices.date_order:
        check_choice("date_order", choices.date_order, DATE_ORDERS)
    _check_room(person)
    tidy()
    job = Import(person=person, companion=companion, trusted=trusted)
    job.options = asdict(choices) | reading.options_for(person, job)
    path = spool.path_of(person.pk, job.uid)
    try:
        try:
            spool.write(path, chunks)
            with open_upload(path, reading.reader_options(job), name=choices.name) as upload:
                job.format = upload.format
        except Unreadable as problem:
            raise refusal(problem) from None
        _check_companion(job)
        with locked(person):
            _check_room(person)
            job.save()
            return job, request_work(person, background=True)
    except BaseException:
        path.unlink(missing_ok=True)
        raise


def refusal(problem: Unreadable) -> Invalid:
    return (FileTooLarge if isinstance(problem, TooLarge) else Invalid)("file", problem_text(stored_form(problem)))


def named_companion(person: Person, slug: str) -> Companion | None:
    try:
        return find_companion(person, slug) if slug else None
    except NotFound:
        raise Invalid("companion", _("There is no companion “%(slug)s”.") % {"slug": shown(slug)}) from None


def _check_room(person: Person) -> None:
    if _running(person).count() >= MAX_RUNNING:
        raise Invalid("file", _("%(most)d imports are under way. Wait for one to end.") % {"most": MAX_RUNNING})


def _check_companion(job: Import) -> None:
    if job.format == own.FORMAT:
        job.companion, job.options["companion_names"] = None, []
    elif job.companion is None:
        if job.format not in LISTS_OF_MEMORIES:
            raise Invalid("companion", _("Name the companion to file these conversations under."))
    elif job.companion.retired:
        raise Invalid("companion", _("The companion “%(slug)s” is retired.") % {"slug": job.companion.slug})
    elif job.companion.is_psychologist and job.format in LISTS_OF_MEMORIES:
        raise Invalid("companion", _("A psychologist keeps no memories. Choose another companion."))


def find_import(person: Person, identifier: str) -> Import:
    try:
        return person.imports.get(uid=UUID(identifier))
    except (ValueError, Import.DoesNotExist):
        raise NotFound(_("No such import.")) from None


def cancel(person: Person, job: Import) -> None:
    """What was stored stays."""
    with locked(person):
        job.refresh_from_db()
        if job.is_running:
            _end(person, job, Import.State.CANCELLED)


def _running(person: Person) -> QuerySet[Import]:
    return Import.objects.filter(person=person, state=Import.State.RUNNING)


def has_unfinished(person: Person) -> bool:
    return _running(person).exists()


def tidy() -> None:
    """Removes what killed processes left behind, and the names that old reports quote."""
    for job in Import.objects.filter(state=Import.State.FAILED, ended_at__lt=timezone.now() - NAMES_KEPT):
        if job.problem and (problem := without_names(job.problem)) != job.problem:
            Import.objects.filter(pk=job.pk).update(problem=problem)
    spool.discard_abandoned(Import.objects.filter(state=Import.State.RUNNING).values_list("uid", flat=True))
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
    job = _running(person).select_related("companion").order_by("pk").first()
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
    current = reading.borrow(job)
    try:
        _store(person, job, current.batch_at(job.position), current.progress)
    except (Stale, NotFound):
        jobs.update(attempts=0)
        spool.keep_open(job.uid, current)
        raise
    except (OperationalError, InterfaceError):
        current.close()
        raise
    except Exception as error:
        # Trying again would fail again, and hold up the rest of the person's work each time.
        log.exception("Import %s failed.", job.pk)
        current.close()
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
        if not _running(person).filter(pk=job.pk, position=job.position).exists():
            return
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
    if job.format == own.FORMAT:
        restoring.finish(person, job)
    job.state, job.ended_at, job.options = state, timezone.now(), {}
    job.problem = stored_form(problem) if problem else None
    if state == Import.State.DONE:
        job.progress = 1
    job.save()
    # The organization is never told who talks to a psychologist or a confidential companion.
    if not (job.companion and (job.companion.is_psychologist or job.companion.confidential)):
        webhooks.announce(person, [(webhooks.Event.IMPORT_FINISHED, {"import": str(job.uid), "state": state})])
    path = spool.path_of(person.pk, job.uid)

    def remove_file() -> None:
        path.unlink(missing_ok=True)

    transaction.on_commit(remove_file)
