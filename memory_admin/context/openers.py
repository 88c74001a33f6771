"""A companion's first message, from the memory list and nothing else."""

from contextlib import suppress

from django.utils import translation
from django.utils.translation import gettext as _

from companions.accounts.models import Category, Person
from companions.conversations.psychologists import instructions_for
from companions.errors import NotFound
from companions.language.llm import Trouble
from companions.language.llm.prose import write_first
from companions.memories.notebook import Entry
from memory_admin.context.audience import Audience, audience_for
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
OFFERED = 5


def worth_opening_with(audience: Audience) -> list[Entry]:
    """Best first: a psychologist's notes, then what was said on the latest day."""
    notes = sorted((entry for entry in audience.memories if entry.note), key=lambda e: e.said_at, reverse=True)
    others = [entry for entry in audience.memories if entry.fact.category in WORTH_ASKING]
    others.sort(key=lambda e: (-e.said_at.toordinal(), WORTH_ASKING.index(Category(e.fact.category))))
    return notes + others


def write_opener(audience: Audience) -> str:
    """By the LLM if there is one and it does well, and otherwise from a template."""
    memories, model = worth_opening_with(audience)[:OFFERED], model_for_request()
    if model is None or not memories:
        return _from_template(audience)
    text, companion = "", audience.companion
    with suppress(Trouble):
        text = write_first(
            model,
            instructions=instructions_for(companion),
            memories=[f"({one.note}) {one.fact.text}" if one.note else one.fact.text for one in memories],
            language=audience.person.language or memories[0].fact.frame.language,
        )
    person = Person.objects.filter(pk=audience.person.pk).first()
    if person is None:
        raise NotFound(_("No such person."))
    if person.epoch != audience.person.epoch:
        # Something was deleted, or the switch moved, while the model was writing.
        return _from_template(audience_for(person, companion, companions=[one.slug for one in audience.cast]))
    return text or _from_template(audience)


def _from_template(audience: Audience) -> str:
    memory = next(iter(worth_opening_with(audience)), None)
    with translation.override(audience.person.language or (memory.fact.frame.language if memory else "en")):
        if memory is None:
            return _("Hello! What is on your mind today?")
        words = {"memory": memory.fact.text.rstrip(". ")}
        if memory.note:
            return _("Hello again. We noted this together: “%(memory)s”. How has it gone?") % words
        return _("Hello! I remember you saying: “%(memory)s”. What is new?") % words
