"""Keeps what was received before a deletion, and not yet worked on, from undoing it."""

import hashlib
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

import numpy as np

from companions.accounts.deletion_marks import own_secret
from companions.accounts.models import Person
from companions.conversations.log import Line
from companions.language.facts import Fact
from companions.language.terms import stems
from companions.memories.models import Tombstone

# Signs agree this often at a cosine of about 0.72. Porto is that close to Lisbon, so the claims have a say too.
SIGNS_IN_COMMON = 0.755


def _hashes(key: str, terms: Iterable[str]) -> set[str]:
    return {hashlib.blake2b(f"{key}:{term}".encode(), digest_size=8).hexdigest() for term in terms}


def _signs(fact: Fact) -> bytes:
    return b"" if fact.vector is None else np.packbits(fact.vector > 0).tobytes()


def _claim(key: str, fact: Fact) -> dict[str, Any]:
    """What the fact says of what, hashed. A known concept has the same key in every language; other words do not."""
    main = fact.frame.main
    if not main.attribute or not main.value:
        return {}
    return {
        "about": sorted(_hashes(key, [fact.frame.subject, main.attribute])),
        "value": sorted(_hashes(key, [*main.value, str(main.positive)])),
        "language": fact.frame.language,
        "concept": all(key.startswith("#") for key in main.value),
    }


def tombstone_for(person: Person, fact: Fact, telltales: Collection[frozenset[str]]) -> Tombstone:
    """Under the person's lock. Without their secret, a dictionary gets nothing out of it."""
    key = own_secret(person)
    hashed = [sorted(_hashes(key, together)) for together in telltales]
    return Tombstone(person_id=person.pk, telltales=hashed, signs=_signs(fact), claim=_claim(key, fact), keyed=True)


def unscreened_lines(person: Person) -> set[int]:
    """The lines from before the latest deletion that no worker has yet checked against it."""
    latest = person.tombstones.order_by("-created_at").values("created_at")[:1]
    return set(person.messages.filter(to_learn=True, received_at__lte=latest).values_list("pk", flat=True))


class DeletedFacts:
    """A person's tombstones, asked about one line or fact at a time."""

    def __init__(self, person: Person) -> None:
        self._stones = list(person.tombstones.all())
        secrets = person.deletion_secrets
        if self._stones and not secrets:
            # The person's first deletion came after their row was read.
            secrets = Person.objects.filter(pk=person.pk).values_list("deletion_secrets", flat=True).first() or ""
        self._keys = {False: str(person.pk), True: secrets.partition(" ")[0]}

    @property
    def latest(self) -> datetime:
        return max(stone.created_at for stone in self._stones)

    def _after(self, received_at: datetime) -> Sequence[Tombstone]:
        return [stone for stone in self._stones if stone.created_at >= received_at]

    def gives_away(self, text: str, received_at: datetime) -> bool:
        """Whether a text received then holds the distinctive words of a memory deleted since."""
        stones = self._after(received_at)
        words = {keyed: _hashes(self._keys[keyed], stems(text)) for keyed in {stone.keyed for stone in stones}}
        return any(words[stone.keyed].issuperset(together) for stone in stones for together in stone.telltales)

    def screened(self, lines: Iterable[Line], received_at: datetime) -> list[Line]:
        """The lines on their way in, withheld where they give a deleted memory away."""
        return [replace(line, withheld=True) if self.gives_away(line.text, received_at) else line for line in lines]

    def covers(self, fact: Fact, received_at: datetime) -> bool:
        """Whether a fact received then was deleted since, in these words or others."""
        stones = self._after(received_at)
        if not stones:
            return False
        signs, claims = _signs(fact), {keyed: _claim(key, fact) for keyed, key in self._keys.items()}
        matching = (_is_of(stone, claims[stone.keyed], signs) for stone in stones)
        return self.gives_away(fact.text, received_at) or any(matching)


def _is_of(stone: Tombstone, claim: dict[str, Any], signs: bytes) -> bool:
    if stone.everything:
        return True
    if claim and claim["about"] == stone.claim.get("about"):
        if claim["value"] == stone.claim["value"]:
            return True
        if claim["language"] == stone.claim["language"] or (claim["concept"] and stone.claim["concept"]):
            return False
    return _alike(signs, bytes(stone.signs))


def _alike(one: bytes, other: bytes) -> bool:
    if not one or len(one) != len(other):
        return False
    differing = (int.from_bytes(one) ^ int.from_bytes(other)).bit_count()
    return 1 - differing / (8 * len(one)) >= SIGNS_IN_COMMON
