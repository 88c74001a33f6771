"""A worker's step: from the person's lines to their memories."""

import time
from collections.abc import Sequence

from django.conf import settings
from django.db.models import QuerySet

from companions.accounts.locking import unchanged
from companions.accounts.models import Person
from companions.conversations.earlier import turns_before
from companions.conversations.models import Message
from companions.conversations.pending import pending_lines
from companions.language.echo import without_context
from companions.language.encoder import get_encoder
from companions.language.facts import Fact, Verdict, judge, telltales
from companions.language.facts.extraction import Line, own_names, read_lines
from companions.language.facts.voice import speaker_of
from companions.language.llm import extraction as llm_extraction
from companions.language.llm.comparison import judge_with
from companions.memories.echoes import lines_holding
from companions.memories.joining import apply_joins
from companions.memories.notebook import notebook_of
from companions.memories.planning import Statement, plan_joins
from companions.memories.tombstones import Graveyard
from memory_admin.erasure.lines import withhold
from memory_admin.queue.llm import model_for_work

BATCH = 64
BATCH_CHARACTERS = 60_000


class Learner:
    """Reads a person's lines and compares their facts: by the LLM if there is one and it is up, else by the reader."""

    def __init__(self, person: Person, *, with_llm: bool = True) -> None:
        model = model_for_work(person, extracting=True) if with_llm else None
        self._model = None if model and model.resting else model
        self._person = person
        self._asking_until = 0.0

    def batch(self, lines: QuerySet[Message], limit: int | None = None) -> list[Message]:
        """The first few. With a model, that is one call's worth, so that other steps and people get their turn."""
        by_model = llm_extraction.MESSAGES, llm_extraction.CHARACTERS
        most, characters = by_model if self._model else (BATCH, BATCH_CHARACTERS)
        taken: list[Message] = []
        size = 0
        for line in lines.select_related("session", "conversation")[: limit or most]:
            if taken and (size + len(line.text) > characters or line.imported != taken[0].imported):
                break
            taken.append(line)
            size += len(line.text)
        return taken

    def statements(self, lines: Sequence[Message]) -> list[Statement]:
        encoder, before = get_encoder(settings.ENCODER), turns_before(lines)
        said = [Line(without_context(line.text), before.get(line.pk, ())) for line in lines]
        names = self._names() if any(speaker_of(line.text) for line in said) else ()
        if self._model:
            found = [one.facts for one in llm_extraction.extract_with(self._model, said, encoder, names)]
        else:
            found = read_lines(said, encoder, names)
        self._asking_until = time.monotonic() + settings.LEASE_SECONDS / 2
        return [
            Statement(fact, line.at, message=line, metadata=line.metadata)
            for line, facts in zip(lines, found, strict=True)
            for fact in facts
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
    lines = learner.batch(pending_lines(person, "to_learn"), limit) if person.memory_enabled else []
    if not lines:
        return False
    found = learner.statements(lines)
    graveyard = Graveyard(person)
    statements, buried = [], set[int]()
    for statement in found:
        line = statement.message
        assert line, "it was read from one"
        if graveyard.buries(statement.fact, line.received_at):
            earlier = line.session.messages.filter(withheld=False, received_at__lte=graveyard.latest)
            buried.update([line.pk], lines_holding(earlier, telltales(statement.fact)))
        else:
            statements.append(statement)
    plan = plan_joins(person, statements, learner.compare)

    with unchanged(person):
        # If a worker whose lease ran out got here first, its result stands.
        if Message.objects.filter(pk__in=[line.pk for line in lines], to_learn=True).count() == len(lines):
            Message.objects.filter(pk__in=[line.pk for line in lines]).update(to_learn=False)
            apply_joins(person, plan, get_encoder(settings.ENCODER))
            withhold(person, buried)
    return True
