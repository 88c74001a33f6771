"""One round of a person's work: a short batch of every step that is due, in order, under a lease."""

import logging
import time
from collections.abc import Callable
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
from companions.conversations.pending import first_pending
from companions.conversations.search import encode_ahead, index_lines
from companions.errors import NotFound
from companions.language.encoder import get_encoder
from companions.memories.vectors import encode_memories
from memory_admin.queue import jobs
from memory_admin.queue.models import Job
from memory_admin.transfer import importing
from memory_admin.work.agenda import read_agenda, with_work_left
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
    person, due = read_agenda(job.person_id)
    lines_then, memories_then, after_crashes = person.last_number, person.memory_revision, job.open_leases > 2
    worked: list[Step] = []

    def run(step: Step, is_due: object = True) -> bool:
        """Whether it had work. Once the lease is lost, no step is run."""
        if had_work := bool(is_due and jobs.renew(job) and step(person)):
            worked.append(step)
        return had_work

    if imported := run(importing.advance, due.importing):
        person, due = read_agenda(job.person_id)
    # A turn of chat does only what cannot wait. Any other round also looks at what the agenda leaves out.
    is_turn = due.to_index and not job.background
    index = partial(isolating, index_lines, "to_index", after_crashes=after_crashes)
    # The steps between are mostly Python, which leaves a core free. With an LLM, search would wait too long for them.
    ahead = due.backlog and not after_crashes and not settings.LLM_BASE_URL
    run(encode_ahead if ahead else index, due.to_index)
    run(_encode_memories)
    run(partial(isolating, learn, "to_learn", after_crashes=after_crashes), due.to_learn)
    run(digest, due.to_digest)
    associated = run(associations.catch_up, due.to_associate or not is_turn)
    run(index, ahead)
    run(partial(_pass, job), due.to_review or person.memory_revision != memories_then or job.deep_asked or job.failures)
    run(write_prose)

    importing_more = imported and importing.has_unfinished(person)
    # The agenda knows what the other steps left over. These say so only when asked again.
    more = importing_more or (associated and not is_turn) or _encode_memories in worked or write_prose in worked
    if not more and jobs.finish(job, unless=with_work_left if worked else None):
        return
    waiting = _first_waiting(person)
    live = [line.number for line in waiting if not line.imported]
    only_imports = not live and (bool(waiting) or importing_more)
    # Under an import or steady chat the job never finishes, so those who wait are served as their lines are done.
    overtaken = all(number > lines_then for number in live) and jobs.asked_again(job)
    jobs.release(job, served=only_imports or overtaken, to_background=only_imports)


def _first_waiting(person: Person) -> list[Message]:
    to_learn = first_pending(person, "to_learn", 1) if person.memory_enabled else []
    return first_pending(person, "to_index", 1) + to_learn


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
