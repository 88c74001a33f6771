import pytest
from django.utils import timezone

from collective import rollups
from collective.models import TraceEntry
from companions.accounts.models import Person


@pytest.fixture
def screen(client, admin):
    """Gets a page of the screen as the organization's admin."""
    client.force_login(admin)
    return lambda path="", **query: client.get(f"/collective/{path}", query)


@pytest.fixture
def passed(organization):
    """Records a pass for someone with one memory, without the cost of learning it."""

    def record(user_id, *slugs):
        person, new = Person.objects.get_or_create(organization=organization, user_id=user_id)
        if new:
            said = {"text": "Keeps bees", "said_at": timezone.now()}
            person.memories.create(category="other", frame={}, **said).observations.create(person=person, **said)
        details = {"kind": "incremental", "counts": {"checked": 1}, "duration_ms": 3.0}
        entry = TraceEntry.objects.create(
            organization=organization, person=person, event="pass_completed", details=details
        )
        agents = organization.companions.filter(slug__in=slugs).values_list("pk", flat=True)
        rollups.record_pass(person, [entry], agents=list(agents), deep=False)
        return person

    return record
