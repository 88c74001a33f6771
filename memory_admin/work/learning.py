"""A worker's step: from the person's lines to their memories."""

import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from django.conf import settings

from collective.passes import review_if_promoted
from companions.accounts.locking import Stale, unchanged
from companions.accounts.models import Person
from companions.conversations.earlier import in_context
from companions.conversations.log import mark_changes
from companions.conversations.models import Message, Session
from companions.conversations.pending import first_pending
from companions.language.encoder import get_encoder
from companions.language.facts import Fact, Verdict, judge, telltales
from companions.language.facts.extraction import Reading, own_names, read_lines
from companions.language.facts.occasions import dates_of
from companions.language.facts.voice import speaker_of
from companions.language.llm import extraction as llm_extraction
from companions.language.llm.comparison import judge_with
from companions.language.reader.reading import can_weigh_bearings
from companions.lookups import placeholders, update
from companions.memories.echoes import lines_holding
from companions.memories.joining import apply_joins
from companions.memories.models import Memory
from companions.memories.notebook import notebook_of
from companions.memories.planning import Further, Statement, plan_joins
from companions.memories.tombstones import DeletedFacts
from memory_admin.erasure.lines import change_lines, withhold
from memory_admin.erasure.memories import keep_out_of_collective
from memory_admin.queue.llm import model_for_work
from memory_admin.work.endings import Endings
from memory_admin.work.habits import Habits
from memory_admin.work.mentions import Mentions
from memory_admin.work.requests import RequestKeeper

BATCH = 128
BATCH_CHARACTERS = 60_000


class Learner:
    """Reads a person's lines and compares their facts: by the LLM if there is one and it is up, else by the reader."""

    def __init__(self, person: Person, *, with_llm: bool = True) -> None:
        model = model_for_work(person, extracting=True) if with_llm else None
        self._model = None if model and model.resting else model
        self._person = person
        self._asking_until = 0.0
        self._stories: set[int] = set()

    def batch(self, first: Callable[[int], Iterable[Message]], limit: int | None = None) -> list[Message]:
        """The first few. With a model, that is one call's worth, so that other steps and people get their turn."""
        by_model = llm_extraction.MESSAGES, llm_extraction.CHARACTERS
        most, characters = by_model if self._model else (BATCH, BATCH_CHARACTERS)
        taken: list[Message] = []
        size = 0
        for line in first(limit or most):
            if taken and (size + len(line.text) > characters or line.imported != taken[0].imported):
                break
            taken.append(line)
            size += len(line.text)
        return taken

    def read(self, lines: Sequence[Message]) -> list[Reading]:
        encoder, said = get_encoder(settings.ENCODER), in_context(lines)
        names = self._names() if any(speaker_of(line.text) for line in said) else ()
        found: Sequence[Reading]
        if self._model:
            found = llm_extraction.extract_with(self._model, said, encoder, names)
        else:
            found = read_lines(said, encoder, names)
        self._asking_until = time.monotonic() + settings.LEASE_SECONDS / 2
        return list(found)

    def is_story(self, line: Message, reading: Reading) -> bool:
        """Role-play lasts for the rest of its sitting, but for an aside. Ask about each line once, in order."""
        if reading.asks("story") and line.session.fiction is not False:
            self._stories.add(line.session_id)
            return True
        return (line.fiction or line.session_id in self._stories) and not reading.asks("earnest")

    def statements(self, line: Message, reading: Reading) -> list[Statement]:
        at = line.said_at
        local = at.astimezone(self._person.zone)
        return [
            Statement(
                fact,
                at,
                message=line,
                metadata=line.metadata,
                dates=dates_of(fact, line.text, said_at=local, language=self._person.language or fact.frame.language),
                private=reading.asks("secret") is not None,
            )
            for fact in reading.facts
        ]

    def compare(self, new: Fact, known: Sequence[Fact]) -> Sequence[Verdict]:
        encoder = get_encoder(settings.ENCODER)
        if self._model and new.sure and time.monotonic() < self._asking_until:
            return judge_with(self._model, new, known, encoder)
        return judge(new, known, encoder)

    def _names(self) -> list[str]:
        return [self._person.name, *own_names([one.fact for one in notebook_of(self._person).entries if one.current])]


def learn(person: Person, limit: int | None = None) -> bool:
    """Waits while the switch is off: lines from before are learnt once it is on again."""
    learner = Learner(person)
    lines = learner.batch(partial(first_pending, person, "to_learn"), limit) if person.memory_enabled else []
    if not lines:
        return False
    plain: list[tuple[Message, list[Statement]]] = []
    requests = RequestKeeper(person)
    for line, reading in zip(lines, learner.read(lines), strict=True):
        if learner.is_story(line, reading):
            line.fiction = True
            plain.append((line, []))
            if reading.asks("story") and line.session.fiction is None:
                _write(person, learner, plain, partial(_begin_story, person, line))
                plain = []
        elif not requests.concern(line, reading):
            plain.append((line, learner.statements(line, reading)))
            line.tells_a_change = reading.tells_a_change
            if line.tells_a_change:
                # What it ends is settled before the next line is compared with anything.
                _write(person, learner, plain)
                plain = []
        else:
            # A request may be about what the lines before it taught, so those are written first.
            _write(person, learner, plain)
            plain = []
            statements, honour = requests.prepare(line, reading, learner.statements(line, reading))
            _write(person, learner, [(line, statements)], honour)
    _write(person, learner, plain)
    return True


def _begin_story(person: Person, line: Message, _memories: list[Memory]) -> None:
    """Marks the rest of the sitting, and the lines of it that are still to come."""
    Session.objects.filter(pk=line.session_id).update(fiction=True)
    rest = line.session.messages.filter(number__gte=line.number)
    change_lines(person, list(rest.values_list("pk", flat=True)), fiction=True)


def _write(
    person: Person,
    learner: Learner,
    read: Sequence[tuple[Message, list[Statement]]],
    then: Callable[[list[Memory]], object] | None = None,
) -> None:
    """One transaction. `then` is part of it, and is given the memories of the statements."""
    if not read:
        return
    # A deletion raises the epoch, and one that comes after `person` was read makes the write below stale.
    deleted = DeletedFacts(person) if person.epoch and any(statements for _, statements in read) else None
    wanted, giving_away = [], set[int]()
    for line, statements in read:
        for statement in statements:
            if deleted and deleted.covers(statement.fact, line.received_at):
                earlier = line.session.messages.filter(withheld=False, received_at__lte=deleted.latest)
                giving_away.update([line.pk], lines_holding(earlier, telltales(statement.fact)))
            else:
                wanted.append(statement)
    # A line that asked for something, is part of a story or gives a deleted memory away bears nothing out.
    plain = [line for line, _ in read if not (then or line.fiction or line.pk in giving_away)]
    habits, mentions = Habits(person), Mentions(person, plain)
    habits.hear(plain)
    further: list[Further] = [habits.statements] if habits.reports else []
    if plain and can_weigh_bearings(get_encoder(settings.ENCODER)) and (wanted or further or mentions.name_a_memory()):
        further.append(mentions.statements)
    changes = [line for line in plain if line.tells_a_change]
    ending = Endings(person, changes, [line for line, _ in read]) if changes or wanted else None
    plan = plan_joins(person, wanted, learner.compare, then=further, ending=ending)

    with unchanged(person):
        ids = [line.pk for line, _ in read]
        if update(Message, f"to_learn = %s WHERE to_learn AND id IN {placeholders(ids)}", False, *ids) < len(ids):
            raise Stale  # A worker whose lease ran out got here first, and its result stands.
        mark_changes(changes)
        joined = apply_joins(person, plan, get_encoder(settings.ENCODER))
        keep_out_of_collective(person, joined)
        heard_again = {join.memory.pk for join in plan.joins if not join.memory.new}
        review_if_promoted(person, [one.pk for one in joined if one.pk in heard_again and not one.to_review])
        if then:
            then(joined)
        withhold(person, giving_away)
