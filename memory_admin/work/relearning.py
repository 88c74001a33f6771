"""Reads a person's log again, and brings the memories that were learnt from it in line with today's reader."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from django.conf import settings
from django.db.models import Exists, Min, OuterRef, Q, QuerySet

from companions.accounts.locking import unchanged
from companions.accounts.models import Person
from companions.batches import in_batches
from companions.conversations.log import mark_changes
from companions.conversations.models import Companion, Message
from companions.language.encoder import get_encoder
from companions.language.facts import Fact, Verdict, judge
from companions.language.facts.comparison import covers
from companions.language.facts.extraction import with_current_frames
from companions.memories.joining import apply_joins
from companions.memories.notebook import Entry, notebook_of
from companions.memories.planning import Plan, Statement, plan_joins
from companions.memories.tombstones import DeletedFacts
from memory_admin.erasure import discard_memories
from memory_admin.erasure.memories import keep_out_of_collective
from memory_admin.queue.jobs import request_work
from memory_admin.work.endings import Endings
from memory_admin.work.habits import Habits
from memory_admin.work.learning import BATCH, Learner
from memory_admin.work.requests import NOT_LEARNT


@dataclass
class Changes:
    lines: int = 0
    added: int = 0
    confirmed: int = 0
    """Observations that were added to a memory."""
    removed: int = 0
    ended: int = 0
    """By a line that does not name them."""

    def count(self, plan: Plan) -> None:
        new = len({join.memory for join in plan.joins if join.memory.new})
        self.added += new
        self.confirmed += len(plan.joins) - new
        self.ended += len(plan.endings)


def relearn(person: Person, changes: Changes, *, dry_run: bool = False) -> None:
    """Adds what it does to `changes`. Raises `Stale` if the person's memories change meanwhile.

    New memories are written in short batches, and old ones go last. So a run that stops early has lost nothing, and
    the next finds less to do.
    """
    learner, lines = Learner(person), _lines_to_read(person)
    entries = notebook_of(person).entries
    read = list(lines.values_list("pk", flat=True))
    found, news = _read_again(person, learner, read, entries)
    outdated, known_already = _compare_with_memories(entries, found, set(read))
    withheld = list(_own_lines(person).filter(withheld=True).values_list("pk", flat=True))
    deleted = [one.fact for one in _read_again(person, Learner(person, with_llm=False), withheld, ())[0]]
    deleted_lately = DeletedFacts(person)
    statements = [
        one
        for one in found
        if id(one) not in known_already
        and not (one.message and deleted_lately.covers(one.fact, one.message.received_at))
        and not _was_deleted(one, deleted, entries)
    ]

    changes.lines = len(read)
    if dry_run:
        changes.count(plan_joins(person, statements, learner.compare, without=outdated, ending=Endings(person, news)))
        changes.removed = len(outdated)
        return
    for start in range(0, len(statements), BATCH):
        plan = plan_joins(person, statements[start : start + BATCH], learner.compare, without=outdated)
        with unchanged(person):
            joined = apply_joins(person, plan, get_encoder(settings.ENCODER))
            keep_out_of_collective(person, joined)
            request_work(person)
        changes.count(plan)
    if outdated:
        with unchanged(person):
            # One that was said again or confirmed meanwhile stays.
            heard = {entry.pk: entry.hearings for entry in notebook_of(person).entries}
            untouched = [one.pk for one in entries if one.pk in outdated and heard.get(one.pk) == one.hearings]
            discard_memories(person, untouched)
        changes.removed += len(untouched)
    for some in in_batches(news, BATCH):
        plan = plan_joins(person, [], learner.compare, ending=Endings(person, some))
        with unchanged(person):
            mark_changes(some)
            apply_joins(person, plan, get_encoder(settings.ENCODER))
            request_work(person)
        changes.count(plan)


def _own_lines(person: Person) -> QuerySet[Message]:
    """What the person said on the record, outside stories, and not to a psychologist."""
    said = person.messages.filter(role=Message.Role.USER, kind=Message.Kind.UTTERANCE, off_record=False)
    said = said.filter(conversation__fiction=False).exclude(conversation__cast__fiction=True)
    return said.exclude(conversation__cast__kind=Companion.Kind.PSYCHOLOGIST).order_by("number")


def _lines_to_read(person: Person) -> QuerySet[Message]:
    lines = _own_lines(person).filter(withheld=False, to_learn=False, number__lte=person.last_number)
    # What the person asked for, or made private, must not be undone by reading its line another way.
    guarded = Q(memory__private=True) | Q(memory__reason="forgotten") | Q(memory__expires_at__isnull=False)
    lines = lines.exclude(Exists(person.observations.filter(guarded, message=OuterRef("pk"))))
    lines = lines.exclude(Exists(person.chat_requests.filter(message=OuterRef("pk"))))
    # A client may relay one line to several companions. Of these, only the first and known sources are evidence.
    first_copies = _own_lines(person).order_by().values("text").annotate(first=Min("number")).values("first")
    is_source = Exists(person.observations.filter(message=OuterRef("pk")))
    lines = lines.filter(Q(number__in=first_copies) | is_source)
    # If no memory is older than a deletion, it may have been of them all. Then no line from before may teach anew.
    oldest = person.observations.aggregate(number=Min("message_number"))["number"] or person.last_number + 1
    deleted_before = person.messages.filter(withheld=True, number__lt=oldest).exists()
    return lines.filter(number__gte=oldest) if deleted_before else lines


def _lines_after(lines: QuerySet[Message], number: int, most: int) -> QuerySet[Message]:
    return lines.filter(number__gt=number).select_related("session", "conversation")[:most]


def _read_again(
    person: Person, learner: Learner, line_ids: Sequence[int], entries: Sequence[Entry]
) -> tuple[list[Statement], list[Message]]:
    """What the lines state, and those of them that tell of a change."""
    habits, statements, news = Habits(person), [], []
    stated = [(entry.fact, entry.current) for entry in entries]
    for some in in_batches(line_ids):
        lines, after = Message.objects.filter(pk__in=some).order_by("number"), 0
        while batch := learner.batch(partial(_lines_after, lines, after)):
            for line, reading in zip(batch, learner.read(batch), strict=True):
                if not (learner.is_story(line, reading) or any(map(reading.asks, NOT_LEARNT))):
                    statements += learner.statements(line, reading)
                    habits.hear([line])
                    news += [line] * reading.tells_a_change
                    stated += [(fact, True) for fact in reading.facts if fact.sure]
            after = batch[-1].number
    return [*statements, *habits.among_lines_heard(stated)], news


def _compare_with_memories(
    entries: Sequence[Entry], found: Sequence[Statement], read: set[int]
) -> tuple[set[int], set[int]]:
    """The memories that their own lines no longer yield, and the `id` of each statement that a memory has counted."""
    encoder = get_encoder(settings.ENCODER)
    by_line: dict[int | None, list[Statement]] = {}
    for statement in found:
        by_line.setdefault(statement.message.pk if statement.message else None, []).append(statement)
    outdated, counted = set(), set[int]()
    for entry, fact in zip(entries, with_current_frames([entry.fact for entry in entries], encoder), strict=True):
        lines = {hearing.line for hearing in entry.hearings}
        own = [statement for line in lines for statement in by_line.get(line, ())]
        verdicts = judge(fact, [statement.fact for statement in own], encoder)
        same = [statement for statement, verdict in zip(own, verdicts, strict=True) if verdict is Verdict.SAME]
        # A plan that an earlier release kept has no dates, and would never expire.
        same = [statement for statement in same if not statement.dates.expires_at]
        # Only what rests wholly on lines that were read again can be judged. History stays, or it could come back.
        if entry.current and not entry.typed and lines <= read and not same:
            outdated.add(entry.pk)
        else:
            counted.update(map(id, [*same, *(one for one in own if covers(fact, one.fact))]))
    return outdated, counted


def _was_deleted(statement: Statement, deleted: Sequence[Fact], entries: Sequence[Entry]) -> bool:
    """What a withheld line says may be what the person deleted, unless it is among their memories all the same."""
    encoder = get_encoder(settings.ENCODER)
    if Verdict.SAME not in judge(statement.fact, deleted, encoder):
        return False
    return Verdict.SAME not in judge(statement.fact, [entry.fact for entry in entries], encoder)
