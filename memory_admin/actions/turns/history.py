"""A resent history, read against what the proxy has logged: where it belongs, and what in it may not be sent on."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import F, QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac

from companions.accounts.models import Person
from companions.conversations.models import Companion
from companions.memories.tombstones import Graveyard
from memory_admin.actions.turns.alignment import Known, align
from memory_admin.actions.turns.messages import Spoken
from memory_admin.actions.turns.models import Turn
from memory_admin.work.upkeep import TOMBSTONE_LIFE


def fingerprint(person: Person, kind: str, text: str) -> str:
    value = f"{person.pk}:{kind}:{' '.join(text.split())}".encode(errors="replace")
    return salted_hmac("memory_admin.proxy", value, algorithm="sha256").hexdigest()[:32]


def words_of(person: Person, spoken: Spoken) -> str:
    return fingerprint(person, "person" if spoken.by_person else "companion", spoken.text)


def turns_of(person: Person) -> QuerySet[Turn]:
    """Each says whether its line is `withheld` or `off_record`."""
    return person.proxy_turns.annotate(withheld=F("line__withheld"), off_record=F("line__off_record"))


def is_gone(turn: Turn) -> bool:
    """Deleted by the person, or withheld."""
    return bool(getattr(turn, "withheld", False)) or (turn.line_id is None and not turn.discarded)


def is_off_record(turn: Turn) -> bool:
    return bool(getattr(turn, "off_record", False))


@dataclass(frozen=True)
class History:
    spoken: Sequence[Spoken]
    words: Sequence[str]
    # The known turn at each position that has one.
    matched: dict[int, Turn]


def read_history(person: Person, spoken: Sequence[Spoken], companion: Companion | None, chat: str) -> History:
    words = [words_of(person, one) for one in spoken]
    turns = {turn.pk: turn for turn in turns_of(person).filter(words__in=set(words))}
    listener = companion.pk if companion else None
    known = [
        Known(turn.pk, turn.parent_id, turn.words, 4 * (turn.chat == chat) + 2 * (turn.companion_id == listener))
        for turn in turns.values()
    ]
    return History(spoken, words, {position: turns[pk] for position, pk in align(words, known).items()})


def unsendable(person: Person, history: History) -> set[int]:
    """The places of the messages that were deleted or are withheld."""
    spoken, matched = history.spoken, history.matched
    gone = {n for n, turn in matched.items() if is_gone(turn) or (turn.discarded and _stale(person, turn, spoken[n]))}
    gone |= {n for n, turn in matched.items() if turn.discarded and n - 1 in gone}
    unknown = [n for n in range(len(spoken)) if n not in matched]
    if unknown:
        # A front end may trim a reply, or join two. It still stands for what was logged as the answer.
        asked = {matched[n - 1].pk: n for n in unknown if n - 1 in matched and not spoken[n].by_person}
        replies = turns_of(person).filter(parent__in=asked, by_person=False)
        gone |= {asked[reply.parent_id] for reply in replies if reply.parent_id and is_gone(reply)}
        # Lines that came by another door, such as an import of this very chat.
        withheld = person.messages.filter(withheld=True, text__in={spoken[n].text for n in unknown})
        texts = set(withheld.values_list("text", flat=True))
        gone |= {n for n in unknown if spoken[n].text in texts}
    return {spoken[n].place for n in gone}


def _stale(person: Person, turn: Turn, spoken: Spoken) -> bool:
    """Whether a discarded reply may give away a memory that was deleted while the reply was out of the log."""
    if timezone.now() - turn.at < TOMBSTONE_LIFE:
        return Graveyard(person).gives_away(spoken.text, turn.at)
    return person.messages.filter(withheld=True).exists()
