"""The whole grammar. Each module registers its rules on import, and of two equal readings the earlier rule's wins."""

from . import anchored, clock, dates, phrases, relative  # noqa: F401
from .parser import GRAMMAR

__all__ = ["GRAMMAR"]
