"""What a door or a page can do with an import, beyond what `transfer` does on its own floor."""

from collections.abc import Iterable
from contextlib import nullcontext

from companions.accounts.locking import locked
from companions.accounts.models import Person
from companions.errors import Invalid
from memory_admin.actions.access import Caller
from memory_admin.actions.stories import mark_story
from memory_admin.queue.jobs import Ticket
from memory_admin.transfer import importing, uploads
from memory_admin.transfer.models import Import
from memory_admin.transfer.newcomers import person_for_upload
from memory_admin.transfer.report import error_of
from memory_admin.work.waiting import wait_for


def start_import(
    caller: Caller, user_id: str, chunks: Iterable[bytes], *, companion: str, choices: uploads.Choices
) -> tuple[Import, Ticket]:
    """With the organization's key, an import may create its person, and a restore the organization's companions."""
    trusted = caller.key.person_id is None
    owner = person_for_upload(caller.organization_id(), user_id) if trusted else nullcontext(caller.owner(user_id))
    with owner as person:
        named = uploads.named_companion(person, companion)
        return uploads.start(person, chunks, companion=named, choices=choices, trusted=trusted)


def wait_for_import(job: Import, ticket: Ticket) -> Import:
    """Until it is stored and learnt from. One that stopped on a problem is refused, with what it kept."""
    wait_for(ticket, to_the_end=True)
    job = importing.find_import(job.person, str(job.uid))
    if job.problem:
        raise Invalid("file", error_of(job))
    return job


def mark_stories(person: Person, job: Import, *, story: bool) -> None:
    """Makes stories of the import's conversations, or learns from them after all. Lines still to come follow suit."""
    with locked(person):
        job.refresh_from_db()
        for conversation in job.conversations.exclude(fiction=story):
            mark_story(person, conversation, story)
        if job.options:
            job.options["fiction"] = story
        job.notices.pop("story", None)
        job.notice("story", job.lines.count() if story else 0)
        job.save(update_fields=["options", "notices"])
