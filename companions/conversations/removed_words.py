"""The words of a person's deleted and withheld lines, so that they are known wherever a client sends them again.

A deleted line leaves the fingerprints of its sentences among the person's deletion marks, so they are exported and
restored with the others. Those of withheld lines are made when needed, as the lines are still there.
"""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate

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
MOST_CLEAN = 20_000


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
    # Hashes of texts that hold none. A client sends the same prompts, tools and history on every turn.
    clean: set[int] = field(default_factory=set)

    def __bool__(self) -> bool:
        return bool(self.deleted or self.withheld)

    def find_in(self, texts: Iterable[str], *, but_not: Sequence[str] = ()) -> dict[str, list[Span]]:
        """The texts that hold any, each with where. The sentences of the lines in `but_not` are spared."""
        new = [text for text in dict.fromkeys(texts) if hash(text) not in self.clean] if self else []
        found = self._search(new, ())
        if len(self.clean) > MOST_CLEAN:
            self.clean.clear()
        self.clean.update(hash(text) for text in new if text not in found)
        return self._search(list(found), but_not) if but_not else found

    def _search(self, texts: Sequence[str], but_not: Sequence[str]) -> dict[str, list[Span]]:
        """As one text, since each search has a fixed cost. A text's spans are in order, and do not touch."""
        starts = list(accumulate((len(text) + 1 for text in texts), initial=0))
        whole, found = "\n".join(texts), dict[str, list[Span]]()
        hits = (span for one in (*self.deleted, *self.withheld) for span in one.find(whole, but_not=but_not))
        for first, last in sorted(hits):
            for n in range(bisect_right(starts, first) - 1, bisect_right(starts, last - 1)):
                text, spans = texts[n], found.setdefault(texts[n], [])
                start, end = max(first - starts[n], 0), min(last - starts[n], len(text))
                if spans and not any(map(str.isalnum, text[spans[-1][1] : start])):
                    spans[-1] = spans[-1][0], max(end, spans[-1][1])
                else:
                    spans.append((start, end))
        return found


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
        known = replace(known, withheld=[*known.withheld, recogniser], withheld_stems=words, clean=set())
    known = replace(known, last_number=person.last_number)
    size = 100 * (5 + len(known.withheld_stems) + len(known.clean))
    _cache.put(person.pk, known, size + sum(one.bytes for one in (*known.deleted, *known.withheld)))
    return known


def _deleted(person: Person) -> list[Recogniser]:
    recognisers = []
    for secret in person.deletion_secrets.split():
        marks = person.deleted_ids.filter(digest__startswith=_prefix(secret)).order_by("pk")
        if digits := "".join(mark[PREFIX_DIGITS:] for mark in marks.values_list("digest", flat=True)):
            recognisers.append(Recogniser(np.frombuffer(bytes.fromhex(digits), FINGERPRINT), secret))
    return recognisers
