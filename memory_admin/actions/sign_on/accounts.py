"""Which account a provider's visitor gets. One that is already there is opened only once its person has linked it."""

from django.contrib.auth.hashers import make_password
from django.db import IntegrityError, transaction
from django.utils.translation import gettext as _

from companions.accounts.access_log import Action, record
from companions.accounts.links import open_links, use_up
from companions.accounts.locking import locked
from companions.accounts.models import Identity, Link, Person, Provider, Role
from companions.errors import Forbidden, NotFound
from memory_admin.actions.organizations import accept_invitation, set_membership
from memory_admin.actions.sign_on.protocol import Visitor


def provider_of(organization_id: int | None) -> Provider | None:
    return Provider.objects.filter(organization=organization_id).select_related("organization").first()


def is_linked(person: Person, provider: Provider) -> bool:
    return Identity.objects.filter(person=person, issuer=provider.issuer).exists()


def arrive(provider: Provider, visitor: Visitor, *, link: int | None = None, invitation: int | None = None) -> Person:
    """`link` is the person who proved, before they left for the provider, that the account is theirs."""
    in_a_group = bool(visitor.groups.intersection([*provider.admin_groups, *provider.member_groups]))
    identity = {"organization": provider.organization, "issuer": provider.issuer, "subject": visitor.subject}
    linked = Person.objects.filter(identity__in=Identity.objects.filter(**identity))
    if provider.member_groups and not in_a_group:
        # Otherwise they could still act as an admin, by password or through their invitations and keys.
        if former := linked.first():
            _follow_groups(former, provider, visitor)
        raise Forbidden(_("You are in none of the groups that may sign in here."))
    taken = Forbidden(_("This single sign-on account is linked to another account here already."))
    try:
        with transaction.atomic():
            person = linked.first()
            if person and link not in (None, person.pk):
                raise taken
            if person is None:
                person = _claimed(provider, link) if link else _newcomer(provider, visitor, invitation, in_a_group)
                Identity.objects.update_or_create(person=person, defaults=identity)
            if not person.is_active:
                raise Forbidden(_("This account is deactivated."))
            _follow_groups(person, provider, visitor)
    except IntegrityError:
        raise taken from None
    return person


def _claimed(provider: Provider, pk: int) -> Person:
    person = provider.organization.people.filter(pk=pk).first()
    if person is None:
        raise NotFound(_("No such person."))
    if is_linked(person, provider):
        raise Forbidden(_("Your account is linked to another single sign-on account already."))
    record(Action.IDENTITY_LINKED, person.organization_id, by=person, person=person)
    return person


def _newcomer(provider: Provider, visitor: Visitor, invitation: int | None, in_a_group: bool) -> Person:
    person = Person(name=visitor.name, email=visitor.verified_email, password=make_password(None))
    if invitation:
        link = open_links(pk=invitation, purpose=Link.Purpose.INVITATION, organization=provider.organization).first()
        if link is None:
            raise NotFound(_("This link has expired, or has been used already."))
        use_up(link)
        accept_invitation(person, link)
    elif provider.anyone or in_a_group:
        person.organization = provider.organization
        person.save()
        record(Action.JOINED, person.organization_id, by=provider, person=person, role=person.role)
    else:
        raise Forbidden(
            _(
                "No account here is linked to this sign-in. If you have one, sign in with its password and link it on "
                "the Account page. If not, ask an admin for an invitation."
            )
        )
    return person


def _follow_groups(person: Person, provider: Provider, visitor: Visitor) -> None:
    """An organization's provider neither makes nor unmakes the server's platform admins."""
    if not provider.admin_groups:
        return
    with locked(person):
        person.refresh_from_db(fields=["role"])
        if person.role != Role.PLATFORM_ADMIN:
            role = Role.ORGANIZATION_ADMIN if visitor.groups.intersection(provider.admin_groups) else Role.MEMBER
            set_membership(person, {"role": role}, by=provider)


def may_unlink(person: Person, provider: Provider) -> bool:
    """Only someone who has another way in."""
    return person.has_password and not provider.required


def unlink(person: Person, *, by: Person | None) -> None:
    """`by` is the person, or None for the operator."""
    provider = provider_of(person.organization_id)
    if by and provider and not may_unlink(person, provider):
        raise Forbidden(_("Single sign-on is your only way in, so it cannot be unlinked."))
    with locked(person):
        if not Identity.objects.filter(person=person).delete()[0]:
            raise NotFound(_("This account is not linked to single sign-on."))
        record(Action.IDENTITY_UNLINKED, person.organization_id, by=by, person=person)
        if by is None:
            person.browser_sessions.all().delete()
