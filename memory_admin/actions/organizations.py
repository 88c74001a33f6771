"""Creating an organization, and what its admins can change."""

from collections.abc import Collection

from django.db import transaction
from django.db.models import F
from django.utils.translation import gettext as _

from collective.models import PersonRollup
from companions.accounts.models import Category, Organization, Person, Role
from companions.accounts.validation import check_slug, check_text
from companions.conversations.psychologists import add_psychologists
from companions.errors import Forbidden, Invalid
from memory_admin.work.queue import request_for_all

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


def set_promotable(organization: Organization, categories: Collection[str]) -> None:
    """Queues a deep pass for everyone who has memory. Contexts follow the new list at once."""
    if not set(categories) <= set(PROMOTABLE_CHOICES):
        raise Invalid("promotable", _("Choose one of: %(names)s.") % {"names": ", ".join(PROMOTABLE_CHOICES)})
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


def change_membership(
    person: Person, *, role: str | None = None, is_active: bool | None = None, by: Person | None = None
) -> None:
    """`by` is the admin who asks, or None for the operator. Nobody can lock themselves out, or outrank themselves."""
    if role is not None and role not in Role.values:
        raise Invalid("role", _("Choose one of: %(names)s.") % {"names": ", ".join(Role.values)})
    if by is not None:
        if by.pk == person.pk:
            raise Forbidden(_("You cannot change your own role, or deactivate yourself."))
        if by.role != Role.PLATFORM_ADMIN and (Role.PLATFORM_ADMIN in (role, person.role) or person.is_staff):
            raise Forbidden(_("Only a platform admin can change platform admins and staff."))
    changes = {name: value for name, value in {"role": role, "is_active": is_active}.items() if value is not None}
    for name, value in changes.items():
        setattr(person, name, value)
    person.save(update_fields=changes)
