"""Taking an import back, as if the file had never been sent."""

from django.db.models import Exists, OuterRef, QuerySet, Subquery
from django.utils import timezone
from django.utils.translation import gettext as _

from companions.accounts.locking import locked
from companions.accounts.models import Person
from companions.batches import Among, delete_rows
from companions.conversations.models import Message
from companions.errors import Invalid
from companions.memories.models import Memory
from memory_admin import erasure
from memory_admin.erasure.lines import discard_lines
from memory_admin.transfer import importing
from memory_admin.transfer.models import Import


def undo(person: Person, job: Import) -> None:
    if job.is_restore:
        message = _(
            "A restored export cannot be undone, since it merged with the account. Delete what you do not want."
        )
        raise Invalid("import", message)
    with locked(person):
        importing.cancel(person, job)
        if job.undone_at:
            return
        sessions = set(job.lines.values_list("session", flat=True).distinct())
        erasure.discard_observations(person, job.observations)
        erasure.unlearn_lines(person, job.lines)
        # These give away a memory that the person deleted, which the same file must not bring back.
        if (withheld := job.lines.filter(withheld=True)).exists():
            erasure.delete_messages(person, withheld)
        discard_lines(person, job.lines)
        _drop_emptied(person, sessions)
        job.undone_at = timezone.now()
        job.save(update_fields=["undone_at"])


def memories_resting_on(job: Import) -> QuerySet[Memory]:
    """Those that undoing it would remove."""
    others = job.person.observations.filter(memory=OuterRef("pk")).exclude(imported_at=job.created_at)
    return job.person.memories.filter(~Exists(others), pk__in=job.observations.values("memory"))


def _drop_emptied(person: Person, session_ids: set[int]) -> None:
    sessions = person.sessions.filter(Among("pk", session_ids))
    conversations = person.conversations.filter(Among("pk", set(sessions.values_list("conversation", flat=True))))
    delete_rows(sessions.filter(~Exists(Message.objects.filter(session=OuterRef("pk")))))
    lines = Message.objects.filter(conversation=OuterRef("pk"))
    delete_rows(conversations.filter(~Exists(lines)))
    conversations.update(last_at=Subquery(lines.order_by("-at").values("at")[:1]))
