"""Finds a second witness for a memory in lines that only mention it, whether they came before it or after."""

from collections.abc import Sequence, Set
from functools import cached_property

from django.conf import settings

from companions.accounts.models import Category, Person
from companions.conversations.earlier import in_context
from companions.conversations.models import Message
from companions.language.echo import without_context
from companions.language.encoder import get_encoder
from companions.language.facts import Fact
from companions.language.facts.mentions import can_be_mentioned, hints_in, roots_in, value_roots
from companions.language.terms import stems
from companions.memories.notebook import notebook_of
from companions.memories.planning import Known, Statement
from memory_admin.work.earlier_evidence import earlier_evidence

# Each line that is looked at costs a run of the reader.
LINES_A_MEMORY = 8


class Mentions:
    """For one batch of lines. A line is looked at only if its companion has not heard the memory yet."""

    def __init__(self, person: Person, lines: Sequence[Message]) -> None:
        self._person = person
        self._lines = lines
        self._listeners = {line.conversation.cast_key: line.conversation.cast_ids for line in lines}.values()

    @cached_property
    def _roots(self) -> list[frozenset[str]]:
        return [roots_in(without_context(line.text)) for line in self._lines]

    def name_a_memory(self) -> bool:
        entries = (entry for entry in notebook_of(self._person).entries if entry.current and not entry.note)
        unheard = (entry for entry in entries if self._is_news(entry.heard_by))
        return any(self._naming(entry.fact, entry.value_roots, entry.heard_by) for entry in unheard)

    def statements(self, known: Sequence[Known]) -> list[Statement]:
        standing = [one for one in known if one.current and not one.private and not one.dates.expires_at]
        unheard = [one for one in standing if self._is_news(one.hearers)]
        asked = [
            (line, one.fact) for one in unheard for line in self._naming(one.fact, value_roots(one.fact), one.hearers)
        ]
        asked += self._earlier([one for one in standing if one.new and _is_worth_a_witness(one.fact)])
        if not asked:
            return []
        said = {line: in_context([line])[0] for line in {line for line, _ in asked}}
        lines = [(said[line], fact) for line, fact in asked]
        hints = zip(asked, hints_in(lines, get_encoder(settings.ENCODER)), strict=True)
        return [Statement(hint, line.said_at, message=line) for (line, _), hint in hints if hint]

    def _is_news(self, hearers: Set[int | None]) -> bool:
        return any(hearers.isdisjoint(cast) for cast in self._listeners)

    def _naming(self, fact: Fact, value: frozenset[str], hearers: Set[int | None]) -> list[Message]:
        naming = [line for line, roots in zip(self._lines, self._roots, strict=True) if value <= roots]
        unheard = [line for line in naming if hearers.isdisjoint(line.conversation.cast_ids)]
        return unheard[:LINES_A_MEMORY] if unheard and _is_worth_a_witness(fact) else []

    def _earlier(self, new: Sequence[Known]) -> list[tuple[Message, Fact]]:
        holding = earlier_evidence(self._person, [stems(one.fact.frame.main.words) for one in new], beside=self._lines)
        asked = []
        for one, lines in zip(new, holding, strict=True):
            unheard = [line for line in lines if one.hearers.isdisjoint(line.conversation.cast_ids)]
            asked += [(line, one.fact) for line in unheard[:LINES_A_MEMORY]]
        return asked


def _is_worth_a_witness(fact: Fact) -> bool:
    return fact.category not in (Category.SENSITIVE, Category.RELATIONSHIP, Category.OTHER) and can_be_mentioned(fact)
