"""Listing, adding and changing companions, and the switch for the built-in psychologists."""

from contextlib import suppress
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from collective.models import PersonRollup
from companions.accounts.access_log import Action, record, record_setting
from companions.accounts.authority import Giver
from companions.accounts.locking import locked
from companions.accounts.models import Organization, Person
from companions.accounts.validation import check_slug
from companions.conversations import cast
from companions.conversations.models import Companion
from companions.conversations.psychologists import built_in_psychologists, offers_psychologists
from companions.errors import Forbidden, Invalid, NotFound
from companions.memories.models import Memory
from memory_admin.actions.access import Caller
from memory_admin.queue.jobs import request_for_all

CHANGEABLE = ("name", "persona", "confidential", "fiction")


def companions_for(caller: Caller, user_id: str = "") -> list[Companion]:
    """Those that a client can name as its model or its agent."""
    person = caller.key.person
    if person is None and user_id:
        with suppress(NotFound):
            person = caller.person(user_id)
    if person is None:
        return list(caller.companions().filter(retired=False).order_by("slug"))
    return cast.open_among(caller.companions(person))


@transaction.atomic
def put_companion(organization_id: int, slug: str, *, by: Giver, **details: Any) -> Companion:
    """Creates or changes one of the organization's."""
    named = cast.organization_companions(organization_id).filter(slug=check_slug("slug", slug))
    before = named.select_for_update(no_key=True).first() or Companion()
    companion = cast.put_companion(organization_id, slug, **details)
    changed = [name for name in CHANGEABLE if getattr(companion, name) != getattr(before, name)]
    if before.pk and "confidential" in changed:
        # An organization key reads every conversation anyway.
        if before.confidential and isinstance(by, Person):
            raise Forbidden(_("A confidential companion stays so, or you would see who has talked to it."))
        # Everyone, since the trace would otherwise single out those who talk to it.
        _count_witnesses_again(companion, also={"organization_id": organization_id})
    if changed:
        record(Action.COMPANION_CHANGED, organization_id, by=by, companion=slug, fields=changed)
    return companion


@transaction.atomic
def add_companion(organization_id: int, *, name: str, slug: str = "", by: Giver, **details: Any) -> Companion:
    """Always a new one. Without a slug, it gets one from its name."""
    Organization.objects.select_for_update(no_key=True).get(pk=organization_id)
    existing = cast.organization_companions(organization_id)
    if slug and existing.filter(slug=check_slug("slug", slug)).exists():
        raise Invalid("slug", _("One of the organization's companions has this slug."))
    return put_companion(organization_id, slug or cast.free_slug(name, existing), name=name, by=by, **details)


def put_own_companion(person: Person, slug: str, **details: Any) -> Companion:
    with locked(person):
        before = person.own_companions.filter(slug=check_slug("slug", slug)).first()
        companion = cast.put_own_companion(person, slug, **details)
        if before and before.confidential != companion.confidential:
            _count_witnesses_again(companion, also={"person": person})
    return companion


def _count_witnesses_again(companion: Companion, *, also: dict[str, Any]) -> None:
    """Queues a deep pass for everyone whom it has heard, and for those whose roll-ups `also` selects."""
    heard = Memory.objects.filter(pk__in=companion.observations.values("memory"), note="")
    listed = PersonRollup.objects.filter(has_memory=True, **also)
    people = {*heard.values_list("person_id", flat=True).distinct(), *listed.values_list("person_id", flat=True)}
    request_for_all(people, deep=True)
    # A pass with nothing to do leaves the roll-up as it is, or makes none.
    listed.update(deep_due=True)
    if not companion.confidential:
        heard.update(to_review=True)


@transaction.atomic
def offer_psychologists(organization_id: int, offered: bool, *, by: Giver) -> None:
    """Retires the built-in ones, or brings them back. People keep their conversations and notes."""
    if offered != offers_psychologists(organization_id):
        built_in_psychologists(organization_id).update(retired=not offered)
        record_setting(organization_id, "offers_psychologists", offered, by=by)
