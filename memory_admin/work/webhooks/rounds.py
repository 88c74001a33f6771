"""A worker's round of deliveries: claim the webhooks that have some due, send each a batch, note the outcomes."""

import random
from datetime import timedelta
from http import HTTPStatus

from django.db import transaction
from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils import timezone

from companions.accounts.access_log import Action, Actor, record
from companions.accounts.models import Delivery, Webhook
from memory_admin.erasure.residue import empty_write_ahead_log
from memory_admin.work.webhooks.sending import Batch, Outcome, send

State = Delivery.State
WEBHOOKS_A_ROUND, DELIVERIES_A_BATCH = 16, 10
LEASE = timedelta(minutes=2)
# Between attempts: the specification's example, which ends after about three days.
WAITS = [timedelta(seconds=5), *(timedelta(minutes=n) for n in (5, 30, 120, 300, 600, 840, 1200, 1440))]
LONGEST_OVERDUE = timedelta(days=3)
KEPT = timedelta(days=30)


def deliver_due() -> bool:
    """False if nothing was due."""
    now = timezone.now()
    due = Delivery.objects.filter(state=State.PENDING, due_at__lte=now)
    free = Webhook.objects.filter(busy_until__lte=now)
    waiting = free.filter(Exists(due.filter(webhook=OuterRef("pk")))).order_by("busy_until")[:WEBHOOKS_A_ROUND]
    # Of two workers that see the same webhook, only one's update finds it still free.
    claimed = [webhook for webhook in waiting if free.filter(pk=webhook.pk).update(busy_until=now + LEASE)]
    if not claimed:
        return False
    batches = [
        Batch(webhook, list(due.filter(webhook=webhook).order_by("due_at", "pk")[:DELIVERIES_A_BATCH]))
        for webhook in claimed
    ]
    send(batches)
    for batch in batches:
        for delivery, outcome in zip(batch.deliveries, batch.outcomes, strict=True):
            _note_attempt(delivery, outcome)
        _release(batch)
    return True


@transaction.atomic
def _note_attempt(delivery: Delivery, outcome: Outcome) -> None:
    """A transaction each: one that held several rows could deadlock with the deletion of their person."""
    row, now = Delivery.objects.filter(pk=delivery.pk), timezone.now()
    wait = max(WAITS[min(delivery.attempts, len(WAITS) - 1)], min(outcome.retry_after, WAITS[-1]))
    answer = {"status": outcome.status, "problem": outcome.problem}
    row.update(attempts=F("attempts") + 1, tried_at=now, due_at=now + wait * random.uniform(1, 1.1), **answer)
    if not outcome.problem:
        _end(row, State.DELIVERED)
    elif delivery.attempts >= len(WAITS):
        _end(row, State.FAILED)


def _release(batch: Batch) -> None:
    webhook, now = batch.webhook, timezone.now()
    rest = timedelta()
    if all(outcome.problem for outcome in batch.outcomes):
        # A receiver that hangs gets at most a quarter of a worker's time, so its backlog has to end some other way.
        rest = timedelta(seconds=3 * batch.seconds)
        _end(webhook.deliveries.filter(state=State.PENDING, due_at__lt=now - LONGEST_OVERDUE), State.FAILED)
    if any(outcome.status == HTTPStatus.GONE for outcome in batch.outcomes):
        pause(webhook, by=webhook)
    webhook.deliveries.filter(created_at__lt=now - KEPT).exclude(state=State.PENDING).delete()
    Webhook.objects.filter(pk=webhook.pk).update(busy_until=now + rest)


@transaction.atomic
def pause(webhook: Webhook, *, by: Actor) -> None:
    """Nothing more is queued for it, and what was waiting is given up."""
    webhook.active = False
    if Webhook.objects.filter(pk=webhook.pk, active=True).update(active=False):
        record(Action.WEBHOOK_CHANGED, webhook.organization_id, by=by, webhook=webhook.pk, active=False)
    give_up_all(webhook)


def give_up_all(webhook: Webhook) -> None:
    _end(webhook.deliveries.filter(state=State.PENDING), State.FAILED)


def _end(deliveries: QuerySet[Delivery], state: str) -> None:
    """The news of a deletion is the last row that names its person, and so goes at once."""
    if deliveries.filter(event=Webhook.Event.PERSON_DELETED).delete()[0]:
        transaction.on_commit(empty_write_ahead_log)
    deliveries.update(state=state)
