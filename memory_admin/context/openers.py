"""A companion's first message, from the memory list and nothing else."""

from contextlib import suppress
from copy import copy
from datetime import datetime, timedelta

from django.utils import translation
from django.utils.translation import gettext as _

from companions.accounts.locking import locked
from companions.accounts.models import Category, Person
from companions.conversations.psychologists import instructions_for
from companions.errors import NotFound
from companions.language.llm import Trouble
from companions.language.llm.prose import write_first
from companions.memories.notebook import Entry
from memory_admin.context.audience import Audience, audience_for
from memory_admin.context.follow_ups import follow_ups, may_be_raised, told_dates
from memory_admin.queue.llm import model_for_request

# What makes the best reason to write, first. Sensitive memories and instructions on style make none.
WORTH_ASKING = [
    Category.PROJECT,
    Category.PREFERENCE,
    Category.RELATIONSHIP,
    Category.IDENTITY,
    Category.OTHER,
    Category.CONSTRAINT,
]
AGAIN_AFTER = timedelta(days=30)


def worth_opening_with(audience: Audience) -> list[Entry]:
    """Best first: what has just happened or is coming, a psychologist's notes, then what was said on the latest day."""
    opened = dict(audience.person.memories.exclude(opened_at=None).values_list("pk", "opened_at"))

    def is_fresh(entry: Entry, since: datetime) -> bool:
        return (at := opened.get(entry.pk)) is None or not since <= at <= max(audience.now, entry.said_at)

    timely = [one.memory for one in follow_ups(audience) if is_fresh(one.memory, one.since)]
    lasting = [entry for entry in audience.memories if not entry.dates.starts_at]
    lasting = [entry for entry in lasting if is_fresh(entry, max(entry.said_at, audience.now - AGAIN_AFTER))]
    notes = sorted((entry for entry in lasting if entry.note), key=lambda e: e.said_at, reverse=True)
    others = [entry for entry in lasting if entry.fact.category in WORTH_ASKING and may_be_raised(entry)]
    others.sort(key=lambda e: (-e.said_at.toordinal(), WORTH_ASKING.index(Category(e.fact.category))))
    return timely + notes + others


def write_opener(audience: Audience) -> str:
    """By the LLM if there is one and it does well, and otherwise from a template. The next opens another way."""
    memory, model = next(iter(worth_opening_with(audience)), None), model_for_request()
    if memory:
        with locked(copy(audience.person)):
            audience.person.memories.filter(pk=memory.pk).update(opened_at=max(audience.now, memory.said_at))
    if model is None or memory is None:
        return _from_template(audience, memory)
    label = memory.note or told_dates(memory, audience.now, audience.person.zone).lstrip("; ")
    text, companion = "", audience.companion
    with suppress(Trouble):
        text = write_first(
            model,
            instructions=instructions_for(companion),
            memories=[f"({label}) {memory.fact.text}" if label else memory.fact.text],
            language=audience.person.language or memory.fact.frame.language,
        )
    person = Person.objects.filter(pk=audience.person.pk).first()
    if person is None:
        raise NotFound(_("No such person."))
    if person.epoch != audience.person.epoch:
        # Something was deleted, or the switch moved, while the model was writing.
        afresh = audience_for(person, companion, companions=[one.slug for one in audience.cast], now=audience.now)
        return _from_template(afresh, next((one for one in afresh.memories if one.pk == memory.pk), None))
    return text or _from_template(audience, memory)


def _from_template(audience: Audience, memory: Entry | None) -> str:
    with translation.override(audience.person.language or (memory.fact.frame.language if memory else "en")):
        if memory is None:
            return _("Hello! What is on your mind today?")
        words = {"memory": memory.fact.text.rstrip(". ")}
        if memory.note:
            return _("Hello again. We noted this together: “%(memory)s”. How has it gone?") % words
        if (phase := memory.dates.phase(audience.now)) == "just past":
            return _("Hello! You told me: “%(memory)s”. How did it go?") % words
        if phase == "under way":
            return _("Hello! You told me: “%(memory)s”. How is it going?") % words
        if phase:
            return _("Hello! You told me: “%(memory)s”. It is coming up soon. How do you feel about it?") % words
        return _("Hello! I remember you saying: “%(memory)s”. What is new?") % words
