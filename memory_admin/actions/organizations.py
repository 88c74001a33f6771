"""Creating an organization, and what its admins can change."""

from collections.abc import Collection
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from collective.models import PersonRollup
from companions.accounts.access_log import Action, Actor, record, record_setting
from companions.accounts.authority import Giver, outranks, roles_given_by
from companions.accounts.links import issue_link, open_links
from companions.accounts.locking import locked
from companions.accounts.models import Category, Link, Organization, Person, Role
from companions.accounts.validation import check_choice, check_slug, check_text
from companions.conversations.cast import organization_companions
from companions.conversations.models import Companion
from companions.conversations.psychologists import add_psychologists
from companions.errors import Forbidden, Invalid, NotFound
from memory_admin.queue.jobs import request_for_all

PROMOTABLE_CHOICES = [category for category in Category if category != Category.SENSITIVE]
OUTRANKED = gettext_lazy(
    "Only an organization's own admins can appoint or change its admins, and only a platform admin can appoint or "
    "change platform admins and staff."
)


def create_organization(slug: str, name: str = "") -> Organization:
    check_text("name", name, limit=200, required=False)
    with transaction.atomic():
        organization, new = Organization.objects.get_or_create(
            slug=check_slug("slug", slug), defaults={"name": name or slug}
        )
        if not new:
            raise Invalid("slug", _("An organization with this slug exists already."))
        add_psychologists(organization)
    return organization


def set_up_server(person: Person, *, slug: str, name: str) -> None:
    """Saves its first account, as staff and as the admin of a new organization."""
    person.organization, person.role, person.is_staff = create_organization(slug, name), Role.PLATFORM_ADMIN, True
    person.save()


def set_promotable(organization: Organization, categories: Collection[str], *, by: Giver = None) -> None:
    """Queues a deep pass for everyone who has memory. Contexts follow the new list at once."""
    for given in categories:
        check_choice("promotable", given, PROMOTABLE_CHOICES)
    if set(categories) == organization.promotable_categories:
        return
    with transaction.atomic():
        organization.promotable = [category.value for category in PROMOTABLE_CHOICES if category in categories]
        organization.save(update_fields=["promotable"])
        record_setting(organization.pk, "promotable", organization.promotable, by=by)
        with_memory = PersonRollup.objects.filter(organization=organization, has_memory=True)
        request_for_all(with_memory.values_list("person_id", flat=True), deep=True)
        organization.people.filter(rollup__in=with_memory).update(memory_revision=F("memory_revision") + 1)
        # Also due tonight, in case passes are off now.
        with_memory.update(deep_due=True)


def rename(organization: Organization, name: str, *, by: Giver) -> None:
    with transaction.atomic():
        organization.name = check_text("name", name, limit=200)
        organization.save(update_fields=["name"])
        record_setting(organization.pk, "name", name, by=by)


def may_change(person: Person, *, by: Giver) -> bool:
    """Nobody can lock themselves out, or change someone whose role they could not give."""
    return by != person and outranks(by, person)


def is_last_admin(person: Person) -> bool:
    admins = person.organization.people.filter(is_active=True).exclude(role=Role.MEMBER)
    return person.is_admin and not admins.exclude(pk=person.pk).exists()


def holds_every_platform_admin(people: QuerySet[Person]) -> bool:
    """Whether the server would be left without one if these people went."""
    admins = Person.objects.filter(is_active=True, role=Role.PLATFORM_ADMIN)
    return admins.filter(pk__in=people).exists() and not admins.exclude(pk__in=people).exists()


def _check_role(role: str, organization_id: int, by: Giver) -> None:
    if check_choice("role", role, Role.values) not in roles_given_by(by, organization_id):
        raise Forbidden(OUTRANKED)


def change_membership(
    person: Person,
    *,
    role: str | None = None,
    is_active: bool | None = None,
    is_staff: bool | None = None,
    by: Giver = None,
) -> None:
    """`by` is the admin or the key that asks, or None for the operator."""
    if by == person:
        raise Forbidden(_("You cannot change your own role, or deactivate yourself."))
    with locked(person):
        # The rule is about who they are now, and not who they were when the page was opened.
        person.refresh_from_db(fields=["role", "is_active", "is_staff"])
        if not may_change(person, by=by):
            raise Forbidden(OUTRANKED)
        if role is not None:
            _check_role(role, person.organization_id, by)
        if is_staff:
            _check_role(Role.PLATFORM_ADMIN, person.organization_id, by)
        set_membership(person, {"role": role, "is_active": is_active, "is_staff": is_staff}, by=by)


def set_membership(person: Person, given: dict[str, Any], *, by: Actor) -> None:
    """Under the person's lock, once it is known that `by` may."""
    for name, value in given.items():
        if value is not None and value != (was := getattr(person, name)):
            setattr(person, name, value)
            person.save(update_fields=[name])
            change = {"field": name.removeprefix("is_"), "was": was, "value": value}
            record(Action.MEMBERSHIP_CHANGED, person.organization_id, by=by, person=person, **change)


@transaction.atomic
def invite(organization: Organization, role: str, *, by: Giver = None) -> tuple[Link, str]:
    """A link that makes one new account, and its path. It never opens an account that is already there."""
    _check_role(role, organization.pk, by)
    link, path = issue_link(Link.Purpose.INVITATION, organization=organization, role=role, by=by)
    record(Action.INVITATION_CREATED, organization.pk, by=by, invitation=link.pk, role=role)
    return link, path


def accept_invitation(person: Person, invitation: Link) -> None:
    """Saves the new account, with the role that the invitation gives. In the transaction that uses the link up."""
    assert invitation.organization
    person.organization, person.role = invitation.organization, invitation.role
    person.save()
    details: dict[str, Any] = {"invitation": invitation.pk, "role": person.role}
    record(Action.JOINED, person.organization_id, by=invitation.made_by, person=person, **details)


def open_invitations(organization_id: int) -> QuerySet[Link]:
    return open_links(purpose=Link.Purpose.INVITATION, organization_id=organization_id)


@transaction.atomic
def withdraw_invitation(organization_id: int, pk: int, *, by: Giver = None) -> None:
    if not open_invitations(organization_id).filter(pk=pk).delete()[0]:
        raise NotFound(_("This invitation has expired, or has been used or withdrawn already."))
    record(Action.INVITATION_WITHDRAWN, organization_id, by=by, invitation=pk)


@transaction.atomic
def set_retired(organization_id: int, slug: str, *, retired: bool, by: Giver = None) -> Companion:
    named = organization_companions(organization_id).filter(slug=check_slug("slug", slug))
    if named.exclude(retired=retired).update(retired=retired):
        record(Action.COMPANION_CHANGED, organization_id, by=by, companion=slug, retired=retired)
    if companion := named.first():
        return companion
    raise NotFound(_("No such companion."))
