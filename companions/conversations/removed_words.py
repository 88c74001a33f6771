"""The words of a person's deleted and withheld lines, so that they are known wherever a client sends them again.

A deleted line leaves the fingerprints of its sentences among the person's deletion marks, so they are exported and
restored with the others. Those of withheld lines are made when needed, as the lines are still there.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from companions.accounts.caching import PersonCache
from companions.accounts.deletion_marks import keyed, own_secret, store_marks
from companions.accounts.models import Person
from companions.batches import in_batches
from companions.conversations.scope import SENT_AS_HISTORY
from companions.language.fingerprints import FINGERPRINT, Recogniser, Span, fingerprints_of
from companions.language.terms import stems

# A mark is 64 hexadecimal digits. Those before the fingerprint say that it is one, and under which secret.
FINGERPRINT_DIGITS = 2 * FINGERPRINT.itemsize
PREFIX_DIGITS = 64 - FINGERPRINT_DIGITS


def _prefix(secret: str) -> str:
    return keyed(secret, "fingerprint")[:PREFIX_DIGITS]


def mark_words_deleted(person: Person, texts: Iterable[str]) -> None:
    """Under the person's lock."""
    secret = own_secret(person)
    digits = "".join(fingerprints_of(some, secret).tobytes().hex() for some in in_batches(texts))
    prefix, starts = _prefix(secret), range(0, len(digits), FINGERPRINT_DIGITS)
    store_marks(person, dict.fromkeys(prefix + digits[start : start + FINGERPRINT_DIGITS] for start in starts))


@dataclass(frozen=True)
class RemovedWords:
    # The person's epoch and secrets, and the number of their last line, when this was read.
    state: tuple[int, str]
    last_number: int
    deleted: Sequence[Recogniser]
    withheld: Sequence[Recogniser] = ()
    withheld_stems: frozenset[str] = frozenset()

    def __bool__(self) -> bool:
        return bool(self.deleted or self.withheld)

    def find(self, text: str, *, but_not: Sequence[str] = ()) -> list[Span]:
        """In order, with none overlapping. The sentences of the lines in `but_not` are spared."""
        spans: list[Span] = []
        found = (span for one in (*self.deleted, *self.withheld) for span in one.find(text, but_not=but_not))
        for start, end in sorted(found):
            if spans and not any(map(str.isalnum, text[spans[-1][1] : start])):
                spans[-1] = spans[-1][0], max(end, spans[-1][1])
            else:
                spans.append((start, end))
        return spans


_cache = PersonCache[RemovedWords](share=0.05)
# Lines that arrive withheld add a recogniser each time. At this many, they are read into one again.
MOST_RECOGNISERS = 4


def removed_words_of(person: Person) -> RemovedWords:
    """As of the counters on `person`."""
    state, known = (person.epoch, person.deletion_secrets), _cache.get(person.pk)
    if known is None or known.state != state or len(known.withheld) >= MOST_RECOGNISERS:
        known = RemovedWords(state, 0, _deleted(person))
    elif known.last_number >= person.last_number:
        return known
    since = person.messages.filter(~SENT_AS_HISTORY, number__gt=known.last_number)
    if texts := list(since.order_by("number").values_list("text", flat=True)):
        recogniser = Recogniser(np.concatenate([fingerprints_of(some, "") for some in in_batches(texts)]), "")
        words = known.withheld_stems.union(*map(stems, texts))
        known = replace(known, withheld=[*known.withheld, recogniser], withheld_stems=words)
    known = replace(known, last_number=person.last_number)
    size = 500 + 100 * len(known.withheld_stems) + sum(one.bytes for one in (*known.deleted, *known.withheld))
    _cache.put(person.pk, known, size)
    return known


def _deleted(person: Person) -> list[Recogniser]:
    recognisers = []
    for secret in person.deletion_secrets.split():
        marks = person.deleted_ids.filter(digest__startswith=_prefix(secret)).order_by("pk")
        if digits := "".join(mark[PREFIX_DIGITS:] for mark in marks.values_list("digest", flat=True)):
            recognisers.append(Recogniser(np.frombuffer(bytes.fromhex(digits), FINGERPRINT), secret))
    return recognisers
