"""One round of a person's work: a short batch of every step, in order, under a lease."""

import logging
import time
from collections.abc import Callable, Iterator
from functools import partial

from django.conf import settings
from django.db import InterfaceError, OperationalError

from collective import rollups
from collective.passes import run_pass
from companions.accounts.locking import Stale, locked
from companions.accounts.models import Person
from companions.associations import store as associations
from companions.conversations.digest import digest
from companions.conversations.models import Message
from companions.conversations.pending import pending_lines
from companions.conversations.search import index_lines
from companions.errors import NotFound
from companions.language.encoder import get_encoder
from companions.memories.vectors import encode_memories
from memory_admin.queue import jobs
from memory_admin.queue.models import Job
from memory_admin.transfer import importing
from memory_admin.work.isolation import isolating
from memory_admin.work.learning import learn
from memory_admin.work.writing import write_prose

log = logging.getLogger(__name__)
Step = Callable[[Person], bool]


def drain(seconds: float) -> bool:
    """Works until nothing is due or the time is up. True if there may be more."""
    deadline = time.monotonic() + seconds
    while work_once():
        if time.monotonic() > deadline:
            return True
    return False


def work_once(job_id: int | None = None) -> bool:
    """False if there was no job to claim."""
    job = jobs.claim(job_id)
    if job is None:
        return False
    try:
        _run_round(job)
    except (Stale, NotFound):
        # Something was deleted meanwhile. What was computed is dropped, and the next round starts afresh.
        jobs.release(job, served=False)
    except Exception as error:
        log.exception("The work of person %s failed.", job.person_id)
        if isinstance(error, OperationalError | InterfaceError):
            jobs.release(job, served=False)
            raise
        jobs.back_off(job, type(error).__name__)
    return True


def _run_round(job: Job) -> None:
    person, lines_then = job.person, job.person.last_number
    after_crashes = job.open_leases > 2

    def run(*steps: Step) -> list[Step]:
        """Those that had work. Once the lease is lost, none is run."""
        return [step for step in steps if jobs.renew(job) and step(person)]

    imported = run(importing.advance)
    run(partial(isolating, index_lines, "to_index", after_crashes=after_crashes))
    derived = run(_encode_memories)
    run(partial(isolating, learn, "to_learn", after_crashes=after_crashes))
    derived += run(digest, associations.catch_up)
    run(partial(_pass, job))
    derived += run(write_prose)

    waiting = list(_first_pending(person))
    importing_more = bool(imported) and importing.has_unfinished(person)
    # A pass leaves nothing over, and the other derived steps say so only when asked again.
    if not (waiting or importing_more or run(*derived)):
        jobs.finish(job)
        return
    live = [line.number for line in waiting if not line.imported]
    only_imports = not live and (bool(waiting) or importing_more)
    # Under an import or steady chat the job never finishes, so those who wait are served as their lines are done.
    overtaken = all(number > lines_then for number in live) and jobs.asked_again(job)
    jobs.release(job, served=only_imports or overtaken, to_background=only_imports)


def _first_pending(person: Person) -> Iterator[Message]:
    yield from pending_lines(person, "to_index").only("imported", "number")[:1]
    if person.memory_enabled:
        yield from pending_lines(person, "to_learn").only("imported", "number")[:1]


def _encode_memories(person: Person) -> bool:
    return encode_memories(person, get_encoder(settings.ENCODER))


def _pass(job: Job, person: Person) -> bool:
    try:
        worked = run_pass(person, deep=bool(job.deep_asked))
    except (NotFound, OperationalError, InterfaceError):
        raise
    except Exception as error:
        with locked(person):
            rollups.mark_failing(person, type(error).__name__)
        raise
    if job.deep_asked:
        jobs.deep_pass_done(job)
    if job.failures:
        with locked(person):
            rollups.mark_failing(person, "")
    return worked
