"""The lines before a line, which give it meaning: "Porto", after "Where do you live?"."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet

from companions.conversations.models import Message
from companions.language.echo import without_context
from companions.language.facts.lines import Line
from companions.language.reader.passages import EARLIER_LINES, Turn
from companions.lookups import Prepared

# Lines are numbered by person, so those of other conversations can come between a line and its answer.
INTERLEAVED = 2000
_TAIL = 600


def in_context(lines: Sequence[Message]) -> list[Line]:
    """As the reader takes them. All that lies between them is fetched, so ask singly for lines that are far apart."""
    before = _turns_before(lines)
    return [Line(without_context(line.text), before.get(line.pk, ())) for line in lines]


def _turns_before(lines: Sequence[Message]) -> dict[int, tuple[Turn, ...]]:
    """By each line's id. They reach back no further than a line that is withheld, off the record or a document."""
    numbers = defaultdict(list)
    for line in lines:
        numbers[line.person_id, line.conversation_id].append(line.number)
    before: dict[int, tuple[Turn, ...]] = {}
    for (person, conversation), own in numbers.items():
        most = max(own) - min(own) + 1 + EARLIER_LINES
        rows = _latest(person, conversation, min(own) - INTERLEAVED, max(own), most)
        turns: tuple[Turn, ...] = ()
        sitting = None
        for pk, text, role, kind, withheld, off_record, session in reversed(rows):
            if session != sitting:
                # Of an earlier sitting, only a question that was left open still gives a line its meaning.
                turns, sitting = tuple(turn for turn in turns[-1:] if not turn.own and "?" in turn.text), session
            before[pk] = turns
            if withheld or off_record or kind == Message.Kind.DOCUMENT:
                turns = ()
            else:
                turns = (*turns, Turn(without_context(text)[-_TAIL:], role == Message.Role.USER))[-EARLIER_LINES:]
    return before


@Prepared
def _latest(person: int, conversation: int, first: int, last: int, most: int) -> QuerySet[Any, Any]:
    near = Message.objects.filter(person=person, conversation=conversation, number__range=(first, last))
    return near.order_by("-number").values_list("pk", "text", "role", "kind", "withheld", "off_record", "session_id")[
        :most
    ]
