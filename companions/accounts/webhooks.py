"""Leaving a message for the organization's webhooks. Call it in the transaction of the change; a worker sends it."""

from collections.abc import Sequence
from typing import Any

from companions.accounts.models import Delivery, Person, Webhook

Event = Webhook.Event


def announce(person: Person, news: Sequence[tuple[str, dict[str, Any]]]) -> None:
    """Each piece of news is an event and its ids. The person's user id is added."""
    if not news:
        return
    listening = Webhook.objects.filter(organization_id=person.organization_id, active=True).values_list("pk", "events")
    Delivery.objects.bulk_create(
        Delivery(
            webhook_id=pk,
            event=event,
            person=None if event == Event.PERSON_DELETED else person,
            data={"user": person.user_id, **ids},
        )
        for pk, events in listening
        for event, ids in news
        if event in events
    )
