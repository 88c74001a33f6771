"""A resent history, read against the turns that are known: where it belongs, and what in it may not be sent on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac

from companions.accounts.models import Person
from companions.batches import Among
from companions.conversations.models import Companion, Message
from companions.conversations.removed_words import removed_words_of
from companions.conversations.scope import SENT_AS_HISTORY
from companions.language.terms import stems
from companions.memories.tombstones import DeletedFacts
from memory_admin.actions.turns.alignment import Known, align
from memory_admin.actions.turns.models import Turn
from memory_admin.actions.turns.spoken import Spoken
from memory_admin.work.upkeep import TOMBSTONE_LIFE

# Stored digests were made with this, so it never changes.
SALT = "memory_admin.proxy"


def keyed_digest(person: Person, kind: str, text: str) -> str:
    value = f"{person.pk}:{kind}:{' '.join(text.split())}".encode(errors="replace")
    return salted_hmac(SALT, value, algorithm="sha256").hexdigest()[:32]


def digest_of(person: Person, spoken: Spoken) -> str:
    return keyed_digest(person, "person" if spoken.by_person else "companion", spoken.text)


def turns_of(person: Person) -> QuerySet[Turn]:
    """With what the functions below need to know of each one's line."""
    sendable = Exists(Message.objects.filter(SENT_AS_HISTORY, pk=OuterRef("line")))
    return person.proxy_turns.annotate(sendable=sendable, off_record=F("line__off_record"), kind=F("line__kind"))


def turns_with(person: Person, digests: Iterable[str]) -> QuerySet[Turn]:
    return turns_of(person).filter(Among("digest", set(digests)))


def is_gone(turn: Turn) -> bool:
    """Deleted by the person, or withheld."""
    return not turn.discarded and not getattr(turn, "sendable", turn.line_id is not None)


def is_off_record(turn: Turn) -> bool:
    return turn.was_off_record if turn.discarded else bool(getattr(turn, "off_record", False))


def is_doubtful(turn: Turn) -> bool:
    """Logged as a document, since it may hold the front end's words too."""
    return getattr(turn, "kind", "") == Message.Kind.DOCUMENT


@dataclass(frozen=True)
class History:
    person: Person
    spoken: Sequence[Spoken]
    digests: Sequence[str]
    # The known turn at each position that has one.
    matched: dict[int, Turn]
    # The positions of messages that are not in the log, and are made of deleted or withheld words.
    recognised: frozenset[int] = frozenset()

    @cached_property
    def gone(self) -> frozenset[int]:
        """The positions of the turns that were deleted or are withheld."""
        spoken, matched = self.spoken, self.matched
        gone = {n for n, turn in matched.items() if is_gone(turn) or is_stale(self.person, turn, spoken[n].text)}
        gone |= {n for n, turn in matched.items() if turn.discarded and not turn.by_person and n - 1 in gone}
        # A front end may trim a reply, or join two. It still stands for what was logged as the answer.
        unknown = (n for n, one in enumerate(spoken) if n not in matched and not one.by_person)
        if asked := {matched[n - 1].pk: n for n in unknown if n - 1 in matched}:
            replies = turns_of(self.person).filter(Among("parent", asked), by_person=False)
            gone |= {asked[reply.parent_id] for reply in replies if reply.parent_id and is_gone(reply)}
        return self.recognised | gone

    @property
    def gone_turns(self) -> list[Spoken]:
        return [self.spoken[position] for position in self.gone if self.spoken[position].text]

    @property
    def standing_texts(self) -> list[str]:
        """Of the turns that are in the log and may be sent."""
        standing = (n for n, turn in self.matched.items() if n not in self.gone and not turn.discarded)
        return [self.spoken[n].text for n in standing]


def read_history(person: Person, spoken: Sequence[Spoken], companion: Companion | None, chat: str) -> History:
    digests = [digest_of(person, one) for one in spoken]
    turns = {turn.pk: turn for turn in turns_with(person, digests)} if digests else {}
    listener = companion.pk if companion else None

    def likelihood(turn: Turn) -> int:
        return 4 * (turn.chat == chat) + 2 * (turn.companion_id == listener) + (not turn.discarded)

    known = [Known(turn.pk, turn.parent_id, turn.digest, likelihood(turn)) for turn in turns.values()]
    return History(person, spoken, digests, {position: turns[pk] for position, pk in align(digests, known).items()})


def is_stale(person: Person, turn: Turn, text: str) -> bool:
    """Whether a discarded turn may give away a memory that was deleted while the turn was out of the log."""
    if not turn.discarded:
        return False
    if timezone.now() - turn.at < TOMBSTONE_LIFE:
        return DeletedFacts(person).gives_away(text, turn.at)
    return not removed_words_of(person).withheld_stems.isdisjoint(stems(text))
