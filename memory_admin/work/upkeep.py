"""Periodic work. Both functions are harmless when run twice, or by two processes at once."""

from datetime import timedelta

from django.apps import apps
from django.conf import settings
from django.db.models import Exists, OuterRef
from django.utils import timezone

from collective.models import Fact, PersonRollup
from companions.accounts.models import BrowserSession, Link
from companions.conversations.models import Message, Session
from companions.conversations.search import mark_stale, stored_terms
from companions.language.encoder import peek_encoder
from companions.language.reader.networks import models_state, network_beside
from companions.memories.models import Memory, Tombstone
from companions.memories.vectors import people_with_stale_memories
from memory_admin.queue import signals
from memory_admin.queue.jobs import request_for_all
from memory_admin.queue.models import Job, Signal
from memory_admin.transfer import importing

# Longer than any reply that was being written when the memory was deleted.
TOMBSTONE_LIFE = timedelta(minutes=30)
RESPONSE_LIFE = timedelta(days=30)


def sweep() -> None:
    """Gives a sign of life, and queues people who have pending rows and no job."""
    signals.signal(signals.WORKER, models_state(settings.ENCODER))
    if settings.COLLECTIVE_MEMORY_ENABLED:
        # Erased while passes were off.
        erased = Fact.objects.filter(status=Fact.Status.ACTIVE, memory=None, person__job=None)
        request_for_all(erased.values_list("person_id", flat=True), deep=True)
    _catch_up_with_encoder()
    lines = Message.objects.filter(set_aside=False)
    pending = [
        lines.filter(to_index=True),
        lines.filter(to_learn=True, person__memory_enabled=True),
        Session.objects.filter(to_digest=True),
        *([Memory.objects.filter(to_review=True)] if settings.COLLECTIVE_MEMORY_ENABLED else []),
    ]
    for rows in pending:
        jobless = rows.exclude(Exists(Job.objects.filter(person=OuterRef("person"))))
        request_for_all(jobless.values_list("person_id", flat=True).distinct()[:5000])
    _drop_tombstones()
    importing.tidy()


def _catch_up_with_encoder() -> None:
    """Looking for stale vectors reads the whole index, so it is done only after the encoder was missing or changed.

    A release that stems words otherwise counts as a change.
    """
    encoder = peek_encoder(settings.ENCODER)
    network_beside(encoder, wait=False)  # Starts the reader's download too, or tries it again.
    if encoder is None:
        signals.signal(signals.INDEXED_WITH)
        return
    indexed_with = f"{stored_terms.VERSION} {encoder.name}"[:255]
    if not Signal.objects.filter(name=signals.INDEXED_WITH, detail=indexed_with).exists():
        if stale := mark_stale(encoder.name):
            request_for_all(stale)
        else:
            request_for_all(people_with_stale_memories(encoder))
            signals.signal(signals.INDEXED_WITH, indexed_with)


def _drop_tombstones() -> None:
    waiting = Message.objects.filter(person=OuterRef("person"), to_learn=True, received_at__lte=OuterRef("created_at"))
    spent = Tombstone.objects.filter(~Exists(waiting), created_at__lt=timezone.now() - TOMBSTONE_LIFE)
    for stone in spent.select_related("person")[:1000]:
        if not importing.may_add_lines(stone.person):
            stone.delete()


def nightly() -> None:
    """Once a day, as soon as its hour has come: a deep pass for everyone who was not idle since their last."""
    now = timezone.now()
    hour = now.replace(hour=settings.NIGHTLY_HOUR, minute=0, second=0, microsecond=0)
    if not signals.first_since(signals.NIGHTLY, hour if hour <= now else hour - timedelta(days=1)):
        return
    if settings.COLLECTIVE_MEMORY_ENABLED:
        request_for_all(PersonRollup.objects.filter(deep_due=True).values_list("person_id", flat=True), deep=True)
    Link.objects.filter(expires_at__lt=now).delete()
    BrowserSession.objects.filter(expire_date__lt=now).delete()
    apps.get_model("proxy", "StoredResponse").objects.filter(at__lt=now - RESPONSE_LIFE).delete()
