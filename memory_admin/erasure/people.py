"""Deleting a person, or an organization with all its people."""

from django.contrib.admin.models import LogEntry
from django.db import transaction

from collective import rollups
from companions.accounts import webhooks
from companions.accounts.models import Organization, Person
from companions.batches import delete_rows
from memory_admin.erasure.residue import erasing
from memory_admin.queue import spool


def delete_person(person: Person) -> None:
    """Every table that holds anything of them cascades from their row, except Django admin's history."""
    with erasing(person):
        spool.discard_files(person)
        about_them = {
            "person": [person.pk],
            "apikey": person.keys.values_list("pk", flat=True),
            "job": [person.job.pk] if hasattr(person, "job") else [],
        }
        for model, ids in about_them.items():
            LogEntry.objects.filter(content_type__model=model, object_id__in=list(map(str, ids))).delete()
        rollups.remove_person(person)
        webhooks.announce(person, [(webhooks.Event.PERSON_DELETED, {})])
        delete_rows(Person.objects.filter(pk=person.pk))


def delete_organization(organization: Organization) -> None:
    with transaction.atomic():
        # Everyone is locked before the organization's roll-ups are, which is the order that passes use.
        people = list(organization.people.select_for_update().order_by("pk"))
        for person in people:
            delete_person(person)
        delete_rows(Organization.objects.filter(pk=organization.pk))
