"""Changes to a person's settings and keys, and work asked for on their behalf."""

from companions.accounts import keys, people
from companions.accounts.locking import locked, raise_counter
from companions.accounts.models import ApiKey, Person
from companions.associations import store as associations
from companions.conversations.cast import find_companion
from companions.conversations.models import LineIndex
from memory_admin.queue.jobs import Ticket, request_work


def change_settings(
    person: Person, *, memory_enabled: bool | None = None, timezone: str | None = None, language: str | None = None
) -> None:
    with locked(person):
        resumes = memory_enabled and not person.memory_enabled
        people.change_settings(person, memory_enabled=memory_enabled, timezone=timezone, language=language)
        if resumes:
            request_work(person)


def issue_personal_key(person: Person, *, name: str = "", companion: str | None = None) -> tuple[ApiKey, str]:
    with locked(person):
        slug = find_companion(person, companion).slug if companion else ""
        return keys.issue_key(person.organization, person=person, companion_slug=slug, name=name)


def request_pass(person: Person, *, deep: bool) -> Ticket:
    with locked(person):
        return request_work(person, deep=deep)


def request_reindex(person: Person) -> Ticket:
    """No line is learnt from again, so no deleted memory can return. Search goes by words alone meanwhile."""
    with locked(person):
        raise_counter(person, "epoch")
        LineIndex.objects.filter(person=person).delete()
        person.messages.update(to_index=True)
        person.sessions.update(digested=0, to_digest=True)
        associations.start_over(person)
        return request_work(person, background=True)
