"""Creating an organization, and what its admins can change."""

from collections.abc import Collection

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils.translation import gettext as _

from collective.models import PersonRollup
from companions.accounts.links import issue_link, open_links
from companions.accounts.models import Category, Link, Organization, Person, Role
from companions.accounts.validation import check_choice, check_slug, check_text
from companions.conversations.cast import organization_companions
from companions.conversations.models import Companion
from companions.conversations.psychologists import add_psychologists
from companions.errors import Forbidden, Invalid, NotFound
from memory_admin.queue.jobs import request_for_all

PROMOTABLE_CHOICES = [category for category in Category if category != Category.SENSITIVE]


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


def set_promotable(organization: Organization, categories: Collection[str]) -> None:
    """Queues a deep pass for everyone who has memory. Contexts follow the new list at once."""
    for given in categories:
        check_choice("promotable", given, PROMOTABLE_CHOICES)
    if set(categories) == organization.promotable_categories:
        return
    with transaction.atomic():
        organization.promotable = [category.value for category in PROMOTABLE_CHOICES if category in categories]
        organization.save(update_fields=["promotable"])
        with_memory = PersonRollup.objects.filter(organization=organization, has_memory=True)
        request_for_all(with_memory.values_list("person_id", flat=True), deep=True)
        organization.people.filter(rollup__in=with_memory).update(memory_revision=F("memory_revision") + 1)
        # Also due tonight, in case passes are off now.
        with_memory.update(deep_due=True)


def may_change(person: Person, *, by: Person) -> bool:
    """Nobody can lock themselves out, or change someone who outranks them."""
    outranks = person.is_staff or person.role == Role.PLATFORM_ADMIN
    return by.pk != person.pk and (by.role == Role.PLATFORM_ADMIN or not outranks)


def is_last_admin(person: Person) -> bool:
    admins = person.organization.people.filter(is_active=True).exclude(role=Role.MEMBER)
    return person.is_admin and not admins.exclude(pk=person.pk).exists()


def roles_given_by(by: Person | None) -> list[Role]:
    return [role for role in Role if by is None or by.role == Role.PLATFORM_ADMIN or role != Role.PLATFORM_ADMIN]


def _check_role(role: str, by: Person | None) -> None:
    if check_choice("role", role, Role.values) not in roles_given_by(by):
        raise Forbidden(_("Only a platform admin can change platform admins and staff."))


def change_membership(
    person: Person,
    *,
    role: str | None = None,
    is_active: bool | None = None,
    is_staff: bool | None = None,
    by: Person | None = None,
) -> None:
    """`by` is the admin who asks, or None for the operator."""
    if by is not None:
        if by.pk == person.pk:
            raise Forbidden(_("You cannot change your own role, or deactivate yourself."))
        if not may_change(person, by=by) or (is_staff and by.role != Role.PLATFORM_ADMIN):
            raise Forbidden(_("Only a platform admin can change platform admins and staff."))
    if role is not None:
        _check_role(role, by)
    given = {"role": role, "is_active": is_active, "is_staff": is_staff}
    changes = {name: value for name, value in given.items() if value is not None}
    for name, value in changes.items():
        setattr(person, name, value)
    person.save(update_fields=changes)


def invite(organization: Organization, role: str, *, by: Person | None = None) -> tuple[Link, str]:
    """A link that makes one new account, and its path. It never opens an account that is already there."""
    _check_role(role, by)
    return issue_link(Link.Purpose.INVITATION, organization=organization, role=role)


def accept_invitation(person: Person, invitation: Link) -> None:
    """Saves the new account, with the role that the invitation gives."""
    assert invitation.organization
    person.organization, person.role = invitation.organization, invitation.role
    person.save()


def open_invitations(organization_id: int) -> QuerySet[Link]:
    return open_links().filter(purpose=Link.Purpose.INVITATION, organization_id=organization_id)


def withdraw_invitation(organization_id: int, pk: int) -> None:
    if not open_invitations(organization_id).filter(pk=pk).delete()[0]:
        raise NotFound(_("This invitation has expired, or has been used or withdrawn already."))


def set_retired(organization_id: int, slug: str, *, retired: bool) -> Companion:
    named = organization_companions(organization_id).filter(slug=check_slug("slug", slug))
    if not named.update(retired=retired):
        raise NotFound(_("No such companion."))
    return named.get()
