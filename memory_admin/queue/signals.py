"""Signs of life that any process can read."""

from datetime import datetime

from django.utils import timezone

from memory_admin.queue.models import Signal

WORKER = "worker"  # The detail is the state of that worker's encoder.
NIGHTLY = "nightly"
INDEXED_WITH = "indexed_with"  # The encoder of all stored vectors, or blank if some are missing.
LLM_TROUBLE = "llm_trouble"


def signal(name: str, detail: str = "") -> None:
    row = Signal(name=name, at=timezone.now(), detail=detail)
    Signal.objects.bulk_create([row], update_conflicts=True, unique_fields=["name"], update_fields=["at", "detail"])


def first_since(name: str, moment: datetime) -> bool:
    """True for exactly one caller after `moment`, however many processes ask."""
    _, created = Signal.objects.get_or_create(name=name, defaults={"at": timezone.now()})
    return created or bool(Signal.objects.filter(name=name, at__lt=moment).update(at=timezone.now()))
