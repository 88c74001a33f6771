"""Changes to a person's settings and keys, and work asked for on their behalf."""

from django.utils.translation import gettext as _

from companions.accounts import keys, people
from companions.accounts.access_log import Action, record, record_views
from companions.accounts.authority import Giver, may_delete
from companions.accounts.links import issue_link
from companions.accounts.locking import locked, raise_counter
from companions.accounts.models import ApiKey, Link, Person
from companions.associations import store as associations
from companions.conversations.cast import find_companion
from companions.conversations.models import LineIndex
from companions.errors import Forbidden
from memory_admin import erasure
from memory_admin.actions.organizations import OUTRANKED
from memory_admin.queue.jobs import Ticket, request_work


def change_settings(
    person: Person, *, memory_enabled: bool | None = None, timezone: str | None = None, language: str | None = None
) -> None:
    with locked(person):
        resumes = memory_enabled and not person.memory_enabled
        people.change_settings(person, memory_enabled=memory_enabled, timezone=timezone, language=language)
        if resumes:
            request_work(person)


def issue_personal_key(
    person: Person, *, name: str = "", companion: str | None = None, by: Giver = None
) -> tuple[ApiKey, str]:
    with locked(person):
        slug = find_companion(person, companion).slug if companion else ""
        return keys.issue_key(person.organization, person=person, companion_slug=slug, name=name, by=by)


def issue_host_link(person: Person, *, memory_page_only: bool, by: ApiKey) -> tuple[Link, str]:
    """What a host app signs its user in with, and its path."""
    if not person.is_active:
        raise Forbidden(_("This person is deactivated."))
    with locked(person):
        record_views(by, [person.pk], action=Action.SIGN_IN_LINK_CREATED)
        purpose = Link.Purpose.MEMORY_PAGE if memory_page_only else Link.Purpose.OWN_PAGES
        return issue_link(purpose, person=person, by=by)


def issue_password_link(person: Person) -> str:
    """For the operator, who could use it too, and so the person is shown that it was made. Returns its path."""
    if not person.is_active:
        raise Forbidden(_("This person is deactivated, so no link would work."))
    with locked(person):
        record(Action.PASSWORD_LINK_CREATED, person.organization_id, by=None, person=person)
        return issue_link(Link.Purpose.PASSWORD, person=person)[1]


def delete_person(person: Person, *, by: Giver) -> None:
    """The access log keeps who did it, and not to whom."""
    with locked(person):
        if not may_delete(by, person):
            raise Forbidden(OUTRANKED)
        record(Action.PERSON_DELETED, person.organization_id, by=by, role=person.role)
        erasure.delete_person(person)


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
