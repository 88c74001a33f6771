"""A companion's first message, from the memory list and nothing else."""

from django.utils import translation
from django.utils.translation import gettext as _

from companions.accounts.models import Category
from companions.memories.notebook import Entry
from memory_admin.context.audience import Audience

# What makes the best reason to write, first. Sensitive memories and instructions on style make none.
WORTH_ASKING = [
    Category.PROJECT,
    Category.PREFERENCE,
    Category.RELATIONSHIP,
    Category.IDENTITY,
    Category.OTHER,
    Category.CONSTRAINT,
]


def worth_opening_with(audience: Audience) -> list[Entry]:
    """Best first: a psychologist's notes, then what was said on the latest day."""
    notes = sorted((entry for entry in audience.memories if entry.note), key=lambda e: e.said_at, reverse=True)
    others = [entry for entry in audience.memories if entry.fact.category in WORTH_ASKING]
    others.sort(key=lambda e: (-e.said_at.toordinal(), WORTH_ASKING.index(Category(e.fact.category))))
    return notes + others


def write_opener(audience: Audience) -> str:
    memory = next(iter(worth_opening_with(audience)), None)
    with translation.override(audience.person.language or (memory.fact.frame.language if memory else "en")):
        if memory is None:
            return _("Hello! What is on your mind today?")
        words = {"memory": memory.fact.text.rstrip(". ")}
        if memory.note:
            return _("Hello again. We noted this together: “%(memory)s”. How has it gone?") % words
        return _("Hello! I remember you saying: “%(memory)s”. What is new?") % words
