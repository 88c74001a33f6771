"""The context for one turn: `audience` decides who is told what, `gathering` finds it and `prompt` makes it fit."""

from memory_admin.context.audience import Audience, audience_for
from memory_admin.context.gathering import DEFAULT_TOKENS, build_context
from memory_admin.context.openers import write_opener
from memory_admin.context.prompt import MIN_TOKENS, Context, Item

__all__ = [
    "DEFAULT_TOKENS",
    "MIN_TOKENS",
    "Audience",
    "Context",
    "Item",
    "audience_for",
    "build_context",
    "write_opener",
]
