"""How one person's own work stands. It tells nothing of anyone else's."""

from dataclasses import dataclass

from companions.accounts.models import Person
from companions.conversations.pending import pending_lines
from memory_admin.queue.health import worker_health
from memory_admin.queue.models import Job
from memory_admin.transfer import importing


@dataclass(frozen=True)
class Progress:
    waiting: int  # lines
    importing: bool
    stalled: bool  # no worker runs, or this person's work keeps failing
    set_aside: int  # lines that could not be processed
    encoder: str
    llm_trouble: bool

    @property
    def busy(self) -> bool:
        return bool(self.waiting) or self.importing


def own_progress(person: Person) -> Progress:
    health = worker_health(person.organization_id)
    to_learn = pending_lines(person, "to_learn").filter(to_index=False).count() if person.memory_enabled else 0
    return Progress(
        waiting=pending_lines(person, "to_index").count() + to_learn,
        importing=importing.has_unfinished(person),
        stalled=not health.running or Job.objects.filter(person=person, failures__gt=0).exists(),
        set_aside=person.messages.filter(set_aside=True).count(),
        encoder=health.encoder,
        llm_trouble=bool(health.llm_trouble),
    )
