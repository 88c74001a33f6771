"""The LLM as the site uses it: its trouble is shown to admins, and waiting for it holds nothing that others need."""

import logging
from dataclasses import replace
from datetime import timedelta

from django.conf import settings
from django.db import connection
from django.utils import timezone

from companions.accounts.models import Person
from companions.language.llm import Model, Trouble, configured
from memory_admin.queue import signals
from memory_admin.queue.models import Job

log = logging.getLogger(__name__)


def model_for_work(person: Person, *, extracting: bool = False) -> Model | None:
    def keep_lease(seconds: float) -> None:
        until = timezone.now() + timedelta(seconds=seconds + settings.LEASE_SECONDS / 3)
        Job.objects.filter(person=person, lease_until__lt=until).update(lease_until=until)
        release_connection()

    endpoint = configured(settings)
    if endpoint and extracting and settings.LLM_EXTRACTION_MODEL:
        endpoint = replace(endpoint, model=settings.LLM_EXTRACTION_MODEL)
    return Model(endpoint, before_waiting=keep_lease, on_trouble=report) if endpoint else None


def model_for_request() -> Model | None:
    """Someone is waiting, so it tries once."""
    endpoint = configured(settings)
    return Model(endpoint, 1, lambda seconds: release_connection(), report) if endpoint else None


def report(trouble: Trouble) -> None:
    log.warning("Trouble with the LLM: %s.", trouble)
    signals.signal(signals.LLM_TROUBLE, str(trouble))


def release_connection() -> None:
    """Back to the pool, which is smaller than the number of callers who may wait."""
    if connection.vendor == "postgresql" and not connection.in_atomic_block:
        connection.close()
