"""Taking a file in: a place for it, then its bytes, then its import. And the answer to a question about it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, dataclass
from uuid import UUID, uuid4

from django.utils.translation import gettext as _

from companions.accounts.locking import locked
from companions.accounts.models import Person
from companions.accounts.validation import check_choice, check_text
from companions.conversations.cast import find_companion
from companions.conversations.models import Companion
from companions.conversations.readers import own
from companions.conversations.readers.dates import DATE_ORDERS
from companions.conversations.readers.problems import TooLarge, Unreadable, shown
from companions.conversations.readers.upload import check_options, open_upload
from companions.errors import Invalid, NotFound
from memory_admin.queue import spool
from memory_admin.queue.jobs import Ticket, request_work
from memory_admin.transfer import importing, reading
from memory_admin.transfer.models import Import
from memory_admin.transfer.report import problem_text, stored_form

MAX_UNDER_WAY = 5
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
    fiction: bool | None = None

    def __post_init__(self) -> None:
        for field, value in asdict(self).items():
            if isinstance(value, str):
                check_text(field, value, limit=255, required=False)
        if self.date_order:
            check_choice("date_order", self.date_order, DATE_ORDERS)


@contextmanager
def place_for_upload(person: Person) -> Iterator[UUID]:
    """An empty file, made under the lock, so that of uploads that start at once only those with room get to write."""
    place = uuid4()
    path = spool.path_of(person.pk, place)
    try:
        with locked(person):
            _make_room(person, place)
            spool.reserve(path)
        yield place
    finally:
        spool.release_unused(path)


def start(
    person: Person,
    chunks: Iterable[bytes],
    *,
    companion: Companion | None,
    choices: Choices,
    trusted: bool = False,
    place: UUID | None = None,
) -> tuple[Import, Ticket]:
    """Keeps the file and queues it, or refuses it and keeps nothing."""
    with nullcontext(place) if place else place_for_upload(person) as uid:
        importing.tidy()
        job = Import(person=person, uid=uid, companion=companion, trusted=trusted)
        job.options = asdict(choices) | reading.options_for(person, job)
        path = spool.path_of(person.pk, uid)
        try:
            with _refusing():
                spool.write(path, chunks)
                with open_upload(path, reading.reader_options(job), name=choices.name) as upload:
                    job.format = upload.format
            _check_companion(job)
            with locked(person):
                # An upload that stalled for long has lost its place.
                _make_room(person, uid)
                job.save()
                return job, request_work(person, background=True)
        except BaseException:
            path.unlink(missing_ok=True)
            raise


def answer(person: Person, job: Import, choices: Choices) -> Ticket:
    """Reads the waiting file again from its start, with these options added to those that it came with."""
    with locked(person):
        job.refresh_from_db()
        if not job.question:
            raise Invalid("import", _("This import is not waiting for an answer. Upload the file again."))
        job.options |= {name: value for name, value in asdict(choices).items() if value not in ("", None)}
        with _refusing():
            check_options(reading.reader_options(job))
        job.format = choices.format or job.format
        _check_companion(job)
        job.state, job.problem, job.ended_at = Import.State.RUNNING, None, None
        job.position, job.progress, job.skipped = 0, 0, {}
        job.save()
        return request_work(person, background=True)


def refusal(problem: Unreadable) -> Invalid:
    return (FileTooLarge if isinstance(problem, TooLarge) else Invalid)("file", problem_text(stored_form(problem)))


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except Unreadable as problem:
        raise refusal(problem) from None


def named_companion(person: Person, slug: str) -> Companion | None:
    try:
        return find_companion(person, slug) if slug else None
    except NotFound:
        raise Invalid("companion", _("There is no companion “%(slug)s”.") % {"slug": shown(slug)}) from None


def _make_room(person: Person, place: UUID) -> None:
    """A file that waits for an answer gives way, since a client may just as well upload it again with the answer."""
    arriving = spool.lately_written(person.pk) - {place}
    arriving -= set(person.imports.filter(uid__in=arriving).values_list("uid", flat=True))
    room = MAX_UNDER_WAY - 1 - len(arriving) - person.imports.running().count()
    if room < 0:
        raise Invalid("file", _("%(most)d imports are under way. Wait for one to end.") % {"most": MAX_UNDER_WAY})
    for job in person.imports.waiting().order_by("-pk")[room:]:
        importing.stop_waiting(job)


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
