"""A reply that repeats what was said off the record is off the record too."""

from collections.abc import Iterable

from companions.conversations.models import Message
from companions.language.facts.language import languages
from companions.language.facts.wording import Wording
from companions.language.terms import stems

# A model repeats only what it is sent, and no client sends more history than this.
LOOK_BACK = 400
_LONGEST = 4000


class OffRecordWords:
    """The distinctive words that the person has used in a conversation off the record, and not on it since."""

    def __init__(self, conversation_id: int | None, *, up_to: int | None = None) -> None:
        self._words: set[str] = set()
        lines = Message.objects.filter(conversation=conversation_id, role=Message.Role.USER)
        lines = lines if up_to is None else lines.filter(number__lte=up_to)
        latest = (
            list(lines.order_by("-number").values_list("text", "off_record")[:LOOK_BACK]) if conversation_id else []
        )
        for text, off_record in reversed(latest):
            self.hear(text, off_record=off_record)

    def hear(self, text: str, *, off_record: bool) -> None:
        if off_record:
            self._words.update(_distinctive(text))
        elif self._words:
            self._words.difference_update(_distinctive(text))

    def are_in(self, reply: str) -> bool:
        return bool(self._words) and not self._words.isdisjoint(_distinctive(reply))


def _distinctive(text: str) -> Iterable[str]:
    """Known things also by their keys, which are the same in every language."""
    wording = Wording(text[:_LONGEST])
    known = (key.key for key in wording.keys if key.key.startswith("#"))
    return {*known, *stems(text)}.difference(*(language.common for language in languages().values()))


def repeating_replies(line: Message) -> list[int]:
    """The replies already stored after a line that has just been taken off the record."""
    words = OffRecordWords(line.conversation_id, up_to=line.number)
    later = Message.objects.filter(conversation=line.conversation_id, number__gt=line.number).order_by("number")
    found = []
    for pk, role, text, off_record in later.values_list("pk", "role", "text", "off_record")[:LOOK_BACK]:
        if role == Message.Role.USER:
            words.hear(text, off_record=off_record)
        elif not off_record and words.are_in(text):
            found.append(pk)
    return found
