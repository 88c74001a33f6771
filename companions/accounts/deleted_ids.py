"""Remembers that an id was deleted, without keeping the id: a client may have put words in it."""

import hashlib
from collections.abc import Iterable
from typing import Literal

from companions.accounts.models import DeletedId, Person
from companions.batches import in_batches

Kind = Literal["message", "copy", "memory"]


def _digest(kind: Kind, identifier: str) -> str:
    return hashlib.sha256(f"{kind}:{identifier}".encode()).hexdigest()


def mark_deleted(person: Person, kind: Kind, identifiers: Iterable[str]) -> None:
    rows = [DeletedId(person=person, digest=_digest(kind, identifier)) for identifier in identifiers]
    DeletedId.objects.bulk_create(rows, batch_size=2000, ignore_conflicts=True)


def deleted_among(person: Person, kind: Kind, identifiers: Iterable[str]) -> set[str]:
    by_digest = {_digest(kind, identifier): identifier for identifier in identifiers}
    found: set[str] = set()
    for some in in_batches(by_digest):
        found.update(by_digest[d] for d in person.deleted_ids.filter(digest__in=some).values_list("digest", flat=True))
    return found
