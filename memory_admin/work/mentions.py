"""Finds a second witness for a memory in lines that only mention it, whether they came before it or after."""

from collections.abc import Sequence, Set
from functools import cached_property

from django.conf import settings
from django.db.models import Exists, OuterRef

from companions.accounts.models import Category, Person
from companions.batches import Among
from companions.conversations.earlier import turns_before
from companions.conversations.models import Companion, Message
from companions.conversations.search import open_index
from companions.language.echo import without_context
from companions.language.encoder import get_encoder
from companions.language.facts import Fact
from companions.language.facts.lines import Line
from companions.language.facts.mentions import can_be_mentioned, hints_in, roots_in, value_roots
from companions.language.terms import stems
from companions.memories.models import ChatRequest
from companions.memories.notebook import notebook_of
from companions.memories.planning import Known, Statement

# Each line that is looked at costs a run of the reader.
LINES_A_MEMORY = 8
_MOST_CANDIDATES = 400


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
        # One at a time, since they may lie far apart.
        before = {line.pk: turns_before([line]).get(line.pk, ()) for line in {line for line, _ in asked}}
        lines = [(Line(without_context(line.text), before[line.pk]), fact) for line, fact in asked]
        hints = zip(asked, hints_in(lines, get_encoder(settings.ENCODER)), strict=True)
        return [Statement(hint, min(line.at, line.received_at), message=line) for (line, _), hint in hints if hint]

    def _is_news(self, hearers: Set[int | None]) -> bool:
        return any(hearers.isdisjoint(cast) for cast in self._listeners)

    def _naming(self, fact: Fact, value: frozenset[str], hearers: Set[int | None]) -> list[Message]:
        naming = [line for line, roots in zip(self._lines, self._roots, strict=True) if value <= roots]
        unheard = [line for line in naming if hearers.isdisjoint(line.conversation.cast_ids)]
        return unheard[:LINES_A_MEMORY] if unheard and _is_worth_a_witness(fact) else []

    def _earlier(self, new: Sequence[Known]) -> list[tuple[Message, Fact]]:
        if not new:
            return []
        with open_index(self._person, get_encoder(settings.ENCODER)) as index:
            holding = [index.lines_with(stems(one.fact.frame.main.words), before=float("inf")) for one in new]
        own = {line.pk for line in self._lines}
        holding = [sorted(set(found) - own, reverse=True)[:_MOST_CANDIDATES] for found in holding]
        if not any(holding):
            return []
        lines = _evidence(self._person, {pk for found in holding for pk in found})
        asked = []
        for one, found in zip(new, holding, strict=True):
            unheard = [
                lines[pk] for pk in found if pk in lines and one.hearers.isdisjoint(lines[pk].conversation.cast_ids)
            ]
            asked += [(line, one.fact) for line in unheard[:LINES_A_MEMORY]]
        return asked


def _is_worth_a_witness(fact: Fact) -> bool:
    return fact.category not in (Category.SENSITIVE, Category.RELATIONSHIP, Category.OTHER) and can_be_mentioned(fact)


def _evidence(person: Person, line_ids: set[int]) -> dict[int, Message]:
    """Those that were read, and count. A line that a client relayed to a second companion was said only once."""
    lines = person.messages.filter(Among("pk", line_ids), role=Message.Role.USER, kind=Message.Kind.UTTERANCE)
    lines = lines.filter(to_learn=False, withheld=False, off_record=False, fiction=False)
    relayed = person.messages.filter(
        text=OuterRef("text"), number__range=(OuterRef("number") - 200, OuterRef("number") - 1)
    )
    lines = lines.exclude(Exists(ChatRequest.objects.filter(message=OuterRef("pk")))).exclude(Exists(relayed))
    lines = lines.exclude(conversation__cast__kind=Companion.Kind.PSYCHOLOGIST)
    return {line.pk: line for line in lines.select_related("session", "conversation")}
