"""Links that work once: first set-up, invitations, signing in and choosing a password."""

import secrets
from datetime import timedelta

from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from companions.accounts.authority import Giver, roles_given_by
from companions.accounts.keys import digest_of
from companions.accounts.models import ApiKey, Link, Organization, Person, Role
from companions.errors import NotFound

LIFETIMES = {
    Link.Purpose.SETUP: timedelta(days=1),
    Link.Purpose.INVITATION: timedelta(days=7),
    Link.Purpose.SIGN_IN: timedelta(days=1),
    Link.Purpose.OWN_PAGES: timedelta(minutes=5),
    Link.Purpose.MEMORY_PAGE: timedelta(minutes=5),
    Link.Purpose.PASSWORD: timedelta(hours=1),
}


def issue_link(
    purpose: Link.Purpose,
    *,
    organization: Organization | None = None,
    person: Person | None = None,
    role: str = Role.MEMBER,
    by: Giver = None,
) -> tuple[Link, str]:
    """Returns the link and its path, which is not kept."""
    token = secrets.token_urlsafe(32)
    link = Link.objects.create(
        purpose=purpose,
        digest=digest_of(token),
        organization=organization,
        person=person,
        role=role,
        maker=by if isinstance(by, Person) else None,
        maker_key=by if isinstance(by, ApiKey) else None,
        expires_at=timezone.now() + LIFETIMES[purpose],
    )
    return link, reverse("link", args=[token])


def open_links(**which: object) -> QuerySet[Link]:
    """Those of them that work now. A link never gives more than its maker can give at this moment."""
    links = Link.objects.filter(**which, expires_at__gt=timezone.now()).exclude(person__is_active=False)
    links = links.select_related("maker", "maker_key__maker")
    return links.exclude(
        pk__in=[link.pk for link in links if link.role not in roles_given_by(link.made_by, link.organization_id)]
    )


def find_link(token: str) -> Link | None:
    return open_links(digest=digest_of(token)).first()


def use_up(link: Link) -> None:
    """Of two requests that race for a link, only one deletes its row."""
    if not Link.objects.filter(pk=link.pk).delete()[0]:
        raise NotFound(_("This link has been used already."))
