"""Finds the memories that a line ends by implication, whichever of the two arrived first."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from django.conf import settings

from companions.accounts.models import Person
from companions.conversations.earlier import turns_before
from companions.conversations.models import Message
from companions.conversations.search import open_index
from companions.conversations.sessions import GAP
from companions.language.echo import without_context
from companions.language.encoder import Encoder, get_encoder
from companions.language.facts.implied import NEAR, are_ended, can_end, nearest_to
from companions.language.facts.lines import Line
from companions.memories.planning import Ending, Known
from memory_admin.work.earlier_evidence import changes_told_after

CHANGES_A_MEMORY = 4
STILL_NEWS = timedelta(days=30)
"""For so long after a change, a line that sounds like one is more likely the same news told again."""


class Endings:
    """`changes` are the lines in hand that tell of one, and `lines` are all that are in hand."""

    def __init__(self, person: Person, changes: Sequence[Message], lines: Sequence[Message] = ()) -> None:
        self._person, self._changes = person, changes
        self._are_late = any(line.at < line.received_at - GAP for line in lines)
        self._read: dict[Message, Line] = {}

    def __call__(self, known: Sequence[Known]) -> list[Ending]:
        encoder = get_encoder(settings.ENCODER)
        standing = [one for one in known if one.current and not one.dates.expires_at and can_end(one.fact)]
        if not (encoder and standing):
            return []
        asked = [*self._by_new_lines(standing, encoder), *self._of_late_memories(standing, encoder)]
        ended = are_ended([(self._line(line), memory.fact) for memory, line in asked], encoder)
        latest_first = sorted(
            (one for one, is_so in zip(asked, ended, strict=True) if is_so), key=Ending.at, reverse=True
        )
        return list({one.memory: one for one in latest_first}.values())

    def _by_new_lines(self, standing: Sequence[Known], encoder: Encoder) -> Iterator[Ending]:
        for line in self._changes:
            earlier = [one for one in standing if _may_end(line, one)]
            for n in nearest_to(self._line(line), [one.fact for one in earlier], encoder) if earlier else ():
                yield Ending(earlier[n], line)

    def _of_late_memories(self, standing: Sequence[Known], encoder: Encoder) -> list[Ending]:
        new = [one for one in standing if one.new and self._are_late]
        changes = changes_told_after(self._person, min(one.said_at for one in new)) if new else []
        if not changes:
            return []
        asked = []
        with open_index(self._person, encoder) as index:
            for one in new:
                later = [line for line in changes if _may_end(line, one)]
                cosines = index.piece_cosines([line.pk for line in later], one.fact.vector)
                nearness = {line: max(cosines.get(line.pk, ()), default=1) for line in later}
                near = sorted((line for line in later if nearness[line] >= NEAR), key=lambda line: -nearness[line])
                asked += [Ending(one, line) for line in near[:CHANGES_A_MEMORY]]
        return asked

    def _line(self, message: Message) -> Line:
        if message not in self._read:
            self._read[message] = Line(without_context(message.text), turns_before([message]).get(message.pk, ()))
        return self._read[message]


def _may_end(line: Message, memory: Known) -> bool:
    is_still_news = memory.fact.frame.changed and line.said_at - memory.said_at < STILL_NEWS
    return memory.was_stated_before(line) and not is_still_news
