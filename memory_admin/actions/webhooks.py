"""What an organization's admins can do with its webhooks."""

import base64
import secrets
from collections.abc import Collection
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from companions.accounts.access_log import Action, Actor, record
from companions.accounts.models import Delivery, Webhook
from companions.accounts.validation import check_choice
from companions.errors import Invalid, NotFound
from companions.paging import Page, paginate
from memory_admin.work.webhooks import rounds
from memory_admin.work.webhooks.addresses import check_url

MOST_WEBHOOKS = 10
OLD_SECRET_LIFE = timedelta(days=1)
TEST_EVENT = "webhook.test"


def webhooks_of(organization_id: int) -> QuerySet[Webhook]:
    return Webhook.objects.filter(organization_id=organization_id).order_by("pk")


def find_webhook(organization_id: int, pk: int) -> Webhook:
    if webhook := webhooks_of(organization_id).filter(pk=pk).first():
        return webhook
    raise NotFound(_("No such webhook."))


@transaction.atomic
def add_webhook(organization_id: int, url: str, events: Collection[str], *, by: Actor) -> Webhook:
    url, others = check_url(url.strip()), webhooks_of(organization_id)
    if others.filter(url=url).exists():
        raise Invalid("url", _("There is a webhook with this address already."))
    if others.count() >= MOST_WEBHOOKS:
        raise Invalid("url", _("An organization can have %(most)s webhooks.") % {"most": MOST_WEBHOOKS})
    webhook = Webhook.objects.create(
        organization_id=organization_id, url=url, events=_checked(events), secret=_new_secret()
    )
    # The rest of an address may hold a token.
    _record(webhook, by, host=urlsplit(url).hostname, events=webhook.events)
    return webhook


@transaction.atomic
def change_webhook(
    webhook: Webhook, *, events: Collection[str] | None = None, active: bool | None = None, by: Actor
) -> None:
    changes: dict[str, Any] = {}
    if events is not None and _checked(events) != webhook.events:
        webhook.events = changes["events"] = _checked(events)
    if active and not webhook.active:
        webhook.active = changes["active"] = True
    if changes:
        Webhook.objects.filter(pk=webhook.pk).update(**changes)
        _record(webhook, by, **changes)
    if active is False:
        rounds.pause(webhook, by=by)


@transaction.atomic
def replace_secret(webhook: Webhook, *, by: Actor) -> None:
    """The old one signs too for a day, so that the receiver can change over without missing anything."""
    webhook.old_secret, webhook.old_secret_until = webhook.secret, timezone.now() + OLD_SECRET_LIFE
    webhook.secret = _new_secret()
    webhook.save(update_fields=["secret", "old_secret", "old_secret_until"])
    _record(webhook, by, new_secret=True)


@transaction.atomic
def delete_webhook(webhook: Webhook, *, by: Actor) -> None:
    _record(webhook, by, deleted=True)
    rounds.give_up_all(webhook)
    webhook.delete()


def send_test(webhook: Webhook) -> Delivery:
    _check_active(webhook)
    return webhook.deliveries.create(event=TEST_EVENT)


def send_again(webhook: Webhook, pk: int) -> Delivery:
    """Now, and with the same id. One that had ended gets all its attempts again."""
    _check_active(webhook)
    named = webhook.deliveries.filter(pk=pk)
    named.exclude(state=Delivery.State.PENDING).update(state=Delivery.State.PENDING, attempts=0)
    named.update(due_at=timezone.now())
    if delivery := named.first():
        return delivery
    raise NotFound(_("No such delivery."))


def latest_deliveries(webhook: Webhook, *, cursor: str | None, limit: int) -> Page[Delivery]:
    return paginate(webhook.deliveries.all(), ["-id"], cursor=cursor, limit=limit)


def _check_active(webhook: Webhook) -> None:
    if not webhook.active:
        raise Invalid("active", _("This webhook is paused. Resume it first."))


def _checked(events: Collection[str]) -> list[str]:
    if not events:
        raise Invalid("events", _("Choose at least one event."))
    for event in events:
        check_choice("events", event, Webhook.Event.values)
    return [event for event in Webhook.Event.values if event in events]


def _new_secret() -> str:
    return f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"


def _record(webhook: Webhook, by: Actor, **details: Any) -> None:
    record(Action.WEBHOOK_CHANGED, webhook.organization_id, by=by, webhook=webhook.pk, **details)
