"""Writing to the access log: a change in its own transaction, and a view before anything is shown."""

from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from django.db import IntegrityError, transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from companions.accounts.models import AccessEntry, ApiKey, Person, Provider, Webhook
from companions.errors import NotFound

Action, Kind = AccessEntry.Action, AccessEntry.ActorKind
# None is the operator, on the command line.
Actor = Person | ApiKey | Provider | Webhook | None
# Screens poll and host apps ask again, so repeats within this time are one entry.
VISIT = timedelta(minutes=10)


def record(
    action: str,
    organization_id: int,
    *,
    by: Actor,
    person: Person | None = None,
    key: ApiKey | None = None,
    **details: Any,
) -> None:
    """`details` outlive the person, so they never name one, nor hold what someone wrote."""
    about = {"person": person, "key": key, "details": details}
    AccessEntry.objects.create(organization_id=organization_id, action=action, **_actor_fields(by), **about)


def record_setting(organization_id: int, name: str, value: Any, *, by: Actor) -> None:
    record(Action.SETTING_CHANGED, organization_id, by=by, setting=name, value=value)


def record_views(viewer: Person | ApiKey, person_ids: Iterable[int], *, action: str = Action.FACTS_VIEWED) -> None:
    """The viewer is about to be shown these people's facts. Looking at one's own is not recorded."""
    who = _actor_fields(viewer)
    unrecorded = set(person_ids) - {who["actor_id"]}
    recent = AccessEntry.objects.filter(person__in=unrecorded, action=action, at__gt=timezone.now() - VISIT, **who)
    unrecorded -= set(recent.values_list("person_id", flat=True))
    if not unrecorded:
        return
    entries = [
        AccessEntry(organization_id=organization_id, person_id=pk, action=action, **who)
        for pk, organization_id in Person.objects.filter(pk__in=unrecorded).values_list("pk", "organization_id")
    ]
    try:
        with transaction.atomic():
            AccessEntry.objects.bulk_create(entries)
    except IntegrityError:
        # One of them was deleted just now.
        raise NotFound(_("No such person.")) from None


def _actor_fields(by: Actor) -> dict[str, Any]:
    kind, person_id, key_id = Kind.OPERATOR, None, None
    if isinstance(by, Person):
        kind, person_id = Kind.STAFF if by.is_staff else Kind.PERSON, by.pk
    elif isinstance(by, ApiKey):
        kind, person_id, key_id = (Kind.PERSON, by.person_id, None) if by.person_id else (Kind.KEY, None, by.pk)
    elif isinstance(by, Provider):
        kind = Kind.PROVIDER
    elif isinstance(by, Webhook):
        kind = Kind.RECEIVER
    return {"actor_kind": kind, "actor_id": person_id, "actor_key_id": key_id}
