"""Taking lines in."""

from collections.abc import Sequence
from datetime import datetime

from django.utils.translation import gettext as _

from companions.accounts.locking import locked
from companions.accounts.models import Person
from companions.conversations.log import Line, Stored, store_lines
from companions.conversations.models import Companion
from companions.errors import Invalid
from companions.memories.tombstones import DeletedFacts
from memory_admin.queue.jobs import Ticket, request_work
from memory_admin.work.waiting import check_none_set_aside, wait_for


def receive(
    person: Person,
    *,
    conversation: str,
    cast: Sequence[Companion],
    lines: Sequence[Line],
    received_at: datetime | None = None,
    title: str = "",
    fiction: bool = False,
) -> tuple[Stored, Ticket]:
    """Stores the lines and their pending work in one transaction.

    A reply gives the start of its turn as `received_at`: it may repeat a memory that was deleted while it was written.
    """
    if retired := [companion.slug for companion in cast if companion.retired]:
        raise Invalid("companions", _("The companion “%(slug)s” is retired.") % {"slug": retired[0]})
    with locked(person):
        if received_at:
            lines = DeletedFacts(person).screened(lines, received_at)
        stored = store_lines(
            person,
            conversation=conversation,
            cast=cast,
            lines=lines,
            received_at=received_at,
            title=title,
            fiction=fiction,
        )
        return stored, request_work(person)


def wait_for_lines(person: Person, stored: Stored, ticket: Ticket, *, in_process: bool = False) -> None:
    wait_for(ticket, in_process=in_process)
    check_none_set_aside(person.pk, stored.ids)
