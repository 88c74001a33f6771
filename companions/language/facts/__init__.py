"""The built-in understanding of what people say about themselves, in English, Spanish and French."""

from companions.language.facts.comparison import Verdict, judge
from companions.language.facts.extraction import describe, extract_facts
from companions.language.facts.frames import CATEGORIES, Fact, Frame
from companions.language.facts.telltales import telltales

__all__ = ["CATEGORIES", "Fact", "Frame", "Verdict", "describe", "extract_facts", "judge", "telltales"]
