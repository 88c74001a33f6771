"""An import creates its person, unless it is refused."""

from collections.abc import Iterator
from contextlib import contextmanager

from companions.accounts.locking import locked
from companions.accounts.models import Person
from companions.accounts.people import find_person
from companions.errors import NotFound, Refusal
from memory_admin import erasure


@contextmanager
def person_for_upload(organization_id: int, user_id: str) -> Iterator[Person]:
    """Not a transaction, which would hold the database for as long as the upload takes."""
    try:
        person, is_new = find_person(organization_id, user_id), False
    except NotFound:
        person, is_new = find_person(organization_id, user_id, create=True), True
    try:
        yield person
    except Refusal:
        if is_new:
            with locked(person):
                if not (person.last_number or person.memory_revision or person.imports.exists()):
                    erasure.delete_person(person)
        raise
