"""Finds the habits among what a person reports doing, in some of their lines and in the rest of their log."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from django.conf import settings

from companions.accounts.models import Person
from companions.conversations.models import Message
from companions.language.echo import without_context
from companions.language.encoder import get_encoder
from companions.language.facts import Fact, describe, habits
from companions.language.reader.networks import network_beside
from companions.memories.planning import Known, Statement
from companions.memories.tombstones import DeletedFacts
from memory_admin.work.earlier_evidence import earlier_evidence

# Each of them costs a run of the network.
EARLIER_LINES = 12


class Report(NamedTuple):
    line: Message
    doing: habits.Doing


class Habits:
    def __init__(self, person: Person) -> None:
        self._person = person
        self.reports: dict[frozenset[str], list[Report]] = defaultdict(list)

    def hear(self, lines: Sequence[Message]) -> None:
        for report in _reports(lines):
            self.reports[report.doing.stems].append(report)

    def statements(self, known: Sequence[Known]) -> Iterator[Statement]:
        """Once a habit is known, one report is enough for another companion to have heard of it."""
        unsettled = []
        for thing, reports in self.reports.items():
            named = [one for one in known if habits.names(one.fact, thing)]
            if not all(one.current and habits.allows_habit(one.fact) for one in named):
                continue
            sure = [one for one in reports if one.doing.mark.confidence >= habits.SURE_OF_DOING]
            news = [one for one in sure if not named or named[0].hearers.isdisjoint(one.line.conversation.cast_ids)]
            if any(habits.is_shown_by_doing(one.fact) for one in named):
                yield from _hints(news)
            elif news:
                unsettled.append(thing)
        heard = [one.line for thing in unsettled for one in self.reports[thing]]
        earlier = earlier_evidence(self._person, unsettled, beside=heard, fewest=habits.SITTINGS)
        for thing, lines in zip(unsettled, earlier, strict=True):
            latest = self.reports[thing][-1].line.at
            near = [line for line in lines if abs(line.at - latest) <= habits.WITHIN][:EARLIER_LINES]
            before = [one for one in _reports(near) if one.doing.stems == thing]
            yield from self._of_habit([*before, *self.reports[thing]])

    def among_lines_heard(self, known: Sequence[tuple[Fact, bool]]) -> Iterator[Statement]:
        """With no look at other lines. `known` says of each memory whether it is current."""
        for thing, reports in self.reports.items():
            if all(current and habits.allows_habit(fact) for fact, current in known if habits.names(fact, thing)):
                yield from self._of_habit(reports)

    def _of_habit(self, reports: Sequence[Report]) -> list[Statement]:
        zone = self._person.zone
        if not habits.is_habit([(line.session.uid, line.at.astimezone(zone).date(), one) for line, one in reports]):
            return []
        fact = _fact_of(reports)
        # The reader knows better than the table of concepts what is sensitive.
        [read] = describe([fact.text], get_encoder(settings.ENCODER), [fact.category])
        fact = replace(fact, category=read.category, vector=read.vector)
        if self._person.epoch:
            deleted = DeletedFacts(self._person)
            left = [one for one in reports if not deleted.covers(fact, one.line.received_at)]
            if len(left) < len(reports):
                return self._of_habit(left)
        return _stating(fact, reports)


def _reports(lines: Iterable[Message]) -> Iterator[Report]:
    return (Report(line, doing) for line in lines for doing in habits.doings_in(without_context(line.text)))


def _fact_of(reports: Sequence[Report]) -> Fact:
    first = min(reports, key=lambda one: one.line.number)
    version = network_beside(get_encoder(settings.ENCODER)).version
    return habits.habit_of(first.doing, [one.line.text for one in reports], version)


def _hints(reports: Sequence[Report]) -> list[Statement]:
    return _stating(replace(_fact_of(reports), sure=False), reports) if reports else []


def _stating(fact: Fact, reports: Sequence[Report]) -> list[Statement]:
    lines = sorted((one.line for one in reports), key=lambda line: line.at)
    return [Statement(fact, line.said_at, message=line) for line in lines]
