"""Finds the memories that a line ends by implication, whichever of the two arrived first."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from functools import cache
from itertools import compress

from django.conf import settings

from companions.accounts.models import Person
from companions.conversations.earlier import in_context
from companions.conversations.models import Message
from companions.conversations.search import open_index
from companions.conversations.sessions import GAP
from companions.language.encoder import Encoder, get_encoder
from companions.language.facts.implied import NEAR, News, are_ended, can_end
from companions.language.reader.reading import can_weigh_bearings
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
        self._news_in = cache(lambda message: News(in_context([message])[0]))

    def __call__(self, known: Sequence[Known]) -> list[Ending]:
        encoder = get_encoder(settings.ENCODER)
        standing = [one for one in known if one.current and not one.dates.expires_at and can_end(one.fact)]
        if not (encoder and standing and can_weigh_bearings(encoder)):
            return []
        asked = [*self._by_new_lines(standing, encoder), *self._of_late_memories(standing, encoder)]
        ended = are_ended([(self._news_in(line), memory.fact) for memory, line in asked], encoder)
        latest_first = sorted(compress(asked, ended), key=lambda one: one.line.said_at, reverse=True)
        return list({one.memory: one for one in latest_first}.values())

    def _by_new_lines(self, standing: Sequence[Known], encoder: Encoder) -> Iterator[Ending]:
        for line in self._changes:
            earlier = [one for one in standing if _may_end(line, one)]
            for n in self._news_in(line).nearest([one.fact for one in earlier], encoder) if earlier else ():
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


def _may_end(line: Message, memory: Known) -> bool:
    is_still_news = memory.fact.frame.changed and line.said_at - memory.said_at < STILL_NEWS
    return memory.was_stated_before(line) and not is_still_news
