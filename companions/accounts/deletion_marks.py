"""Remembers that something was deleted without keeping it: each mark is a hash under a secret of the person's."""

import hashlib
import hmac
import secrets
from collections.abc import Iterable
from typing import Literal

from companions.accounts.models import DeletedId, Person
from companions.batches import in_batches, insert_rows

Kind = Literal["message", "copy", "memory"]
# Each export of another account that is restored brings its own secret, and every lookup tries them all.
MOST_SECRETS = 32


def own_secret(person: Person) -> str:
    """The one that new marks are made with. It is made at the first deletion, under the person's lock."""
    if not person.deletion_secrets:
        adopt_secret(person, secrets.token_hex(32))
    return person.deletion_secrets.split()[0]


def adopt_secret(person: Person, secret: str) -> bool:
    """Marks that were made with it match from now on. False if there is no room for another. Under the lock."""
    known = person.deletion_secrets.split()
    if secret in known:
        return True
    if len(known) >= MOST_SECRETS:
        return False
    person.deletion_secrets = " ".join([*known, secret])
    person.save(update_fields=["deletion_secrets"])
    return True


def keyed(secret: str, text: str) -> str:
    return hmac.digest(secret.encode(), text.encode(), "sha256").hex()


def _digest(kind: Kind, identifier: str) -> str:
    """The first release stored this as it is. Keying it, and not the identifier, lets those marks be keyed too."""
    return hashlib.sha256(f"{kind}:{identifier}".encode()).hexdigest()


def store_marks(person: Person, marks: Iterable[str]) -> None:
    insert_rows([DeletedId(person_id=person.pk, digest=mark) for mark in marks], ignore_conflicts=True)


def mark_deleted(person: Person, kind: Kind, identifiers: Iterable[str]) -> None:
    secret = own_secret(person)
    store_marks(person, (keyed(secret, _digest(kind, identifier)) for identifier in identifiers))


def deleted_among(person: Person, kind: Kind, identifiers: Iterable[str]) -> set[str]:
    known = person.deletion_secrets.split()
    by_mark = {keyed(secret, _digest(kind, one)): one for one in (identifiers if known else ()) for secret in known}
    found: set[str] = set()
    for some in in_batches(by_mark):
        found.update(
            by_mark[mark] for mark in person.deleted_ids.filter(digest__in=some).values_list("digest", flat=True)
        )
    return found
