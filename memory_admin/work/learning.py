"""A worker's step: from the person's lines to their memories."""

import time
from collections.abc import Sequence

from django.conf import settings

from companions.accounts.locking import unchanged
from companions.accounts.models import Person
from companions.conversations.models import Message
from companions.conversations.pending import pending_lines
from companions.language.echo import without_context
from companions.language.encoder import get_encoder
from companions.language.facts import Fact, Verdict, extract_facts, judge, telltales
from companions.language.llm import extraction as llm_extraction
from companions.language.llm.comparison import judge_with
from companions.memories.echoes import lines_holding
from companions.memories.joining import Statement, apply_joins, plan_joins
from companions.memories.tombstones import Graveyard
from memory_admin.erasure.lines import withhold
from memory_admin.work.llm import model_for_work

BATCH = 64
BATCH_CHARACTERS = 60_000


def learn(person: Person, limit: int | None = None) -> bool:
    """Waits while the switch is off: lines from before are learnt once it is on again."""
    model = model_for_work(person)
    if model and model.resting:
        model = None
    # With a model, a batch is one call's worth, so that the other steps and other people get their turn.
    most, characters = (llm_extraction.MESSAGES, llm_extraction.CHARACTERS) if model else (BATCH, BATCH_CHARACTERS)
    lines = _next_lines(person, limit or most, characters) if person.memory_enabled else []
    if not lines:
        return False
    encoder = get_encoder(settings.ENCODER)
    texts = [without_context(line.text) for line in lines]
    if model:
        found = [one.facts for one in llm_extraction.extract_with(model, texts, encoder)]
    else:
        found = extract_facts(texts, encoder)
    asking_until = time.monotonic() + settings.LEASE_SECONDS / 2

    def compare(new: Fact, known: Sequence[Fact]) -> Sequence[Verdict]:
        if model and time.monotonic() < asking_until:
            return judge_with(model, new, known, encoder)
        return judge(new, known, encoder)

    graveyard = Graveyard(person)
    statements, buried = [], set[int]()
    for line, facts in zip(lines, found, strict=True):
        for fact in facts:
            if graveyard.buries(fact, line.received_at):
                earlier = line.session.messages.filter(withheld=False, received_at__lte=graveyard.latest)
                buried.update([line.pk], lines_holding(earlier, telltales(fact)))
            else:
                statements.append(Statement(fact, line.at, message=line, metadata=line.metadata))
    plan = plan_joins(person, statements, compare)

    with unchanged(person):
        # If a worker whose lease ran out got here first, its result stands.
        if Message.objects.filter(pk__in=[line.pk for line in lines], to_learn=True).count() == len(lines):
            Message.objects.filter(pk__in=[line.pk for line in lines]).update(to_learn=False)
            apply_joins(person, plan, encoder)
            withhold(person, buried)
    return True


def _next_lines(person: Person, limit: int, characters: int) -> Sequence[Message]:
    lines: list[Message] = []
    size = 0
    for line in pending_lines(person, "to_learn").select_related("session", "conversation")[:limit]:
        if lines and (size + len(line.text) > characters or line.imported != lines[0].imported):
            break
        lines.append(line)
        size += len(line.text)
    return lines
