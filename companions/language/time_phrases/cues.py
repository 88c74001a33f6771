"""What the words around a phrase say about it: whether it is a time at all, and whether it lies ahead."""

from dataclasses import dataclass

from .periods import CUED, SURE, Period
from .tokens import Lattice

_TENSE_REACH = 12


@dataclass(frozen=True, slots=True)
class Match:
    """Tokens `start` to `end` read as `period`. The `cue` tokens before them ("in") leave a query with the phrase."""

    start: int
    end: int
    period: Period
    lattice: Lattice
    cue: int = 0

    def spelling(self, index: int) -> str:
        tokens = self.lattice.tokens
        return self.lattice.text[tokens[index].start : tokens[index].end] if 0 <= index < len(tokens) else ""

    def is_whole_text(self) -> bool:
        return self.start == 0 and self.end == len(self.lattice.tokens)


def cue_length(lattice: Lattice, index: int) -> int:
    for length in (4, 3, 2, 1):
        words = lattice.words(index - length)
        if any(end == index for tag in ("cue", "softcue", "link") for end, _ in words.get(tag, ())):
            return length
    return 0


def is_a_time(match: Match, *, query: bool) -> bool:
    if _reads_otherwise(match):
        return False
    if match.period.certainty is not CUED:
        return match.period.certainty is SURE
    return (query and _stands_alone(match)) or _is_cued(match, query=query)


def looks_ahead(match: Match) -> bool:
    """Whether the phrase's own sentence has a word of the future before it, as in "I'll call on Friday"."""
    lattice = match.lattice
    for index in range(match.start, max(-1, match.start - _TENSE_REACH), -1):
        if not lattice.tokens[index].word.isalnum():
            break
        if "future" in lattice.words(index):
            return True
    return False


def _reads_otherwise(match: Match) -> bool:
    """Phrases that look certain, and that their neighbours show to be something else."""
    lattice, start, end, period = match.lattice, match.start, match.end, match.period
    first, last = lattice.words(start), lattice.words(end - 1)
    owned = lattice.follows("every", start)
    if "inlength" in first and "rolling" not in first and period.every is None and "cue" in first:
        # "In two hours" is as often how long something took.
        return not (looks_ahead(match) or match.is_whole_text()) and "todate" not in first
    if "today" in last and "part" in last and period.grain == "day":
        # "Mañana" is tomorrow, but "la mañana" is a morning.
        return lattice.follows("the", end - 1) or owned
    if "verb" in last and match.spelling(end - 1).islower() and end - start > 1 and not lattice.ends_clause(end):
        # "This may work", "the second may fail".
        before = lattice.words(end - 2)
        return "number" in before or "ordinal" in before or any(value == "0" for _, value in before.get("which", ()))
    if end - start == 1 and period.every:
        # "Every Monday", "my friend Avril", "Domingo Pérez".
        surname = match.spelling(end).istitle() and not lattice.ends_clause(end) and not lattice.words(end)
        return owned or (surname and _has_capital(match))
    return owned and period.certainty is CUED


def _stands_alone(match: Match) -> bool:
    """A whole query such as "march" or "2023" is a time; "summer" and "christmas" are things to look for."""
    if not match.is_whole_text():
        return False
    return match.period.every in (None, "day") or (match.period.grain == "month" and match.end == 1)


def _is_cued(match: Match, *, query: bool) -> bool:
    lattice, start, period = match.lattice, match.start, match.period
    closed = lattice.ends_clause(match.end)
    numeric = match.spelling(match.end - 1).isdigit()
    if period.every == "month":
        # "Came in second".
        return False
    if period.grain == "day" and period.every is None and not numeric:
        # "The last day", but not "the last day of school".
        return closed
    if period.grain == "month" and _has_capital(match):
        return lattice.follows("yearcue", start)
    if not query and period.grain != "clock" and lattice.follows("open", start):
        return True
    soft = closed and (lattice.follows("softcue", start) or "softcue" in lattice.words(start))
    if period.grain == "year":
        # "A budget of 2000" is an amount.
        return lattice.follows("yearcue", start) or (soft and not match.spelling(match.end - 1).endswith("00"))
    if lattice.follows("cue", start):
        return True
    if period.grain == "day" and not numeric:
        # "À Noël", but not "cadeau de Noël".
        return lattice.follows("at", start)
    return soft and period.grain not in ("season", "clock", "part")


def _has_capital(match: Match) -> bool:
    """Spanish and French months have none, so "de Julio" is about a person."""
    return not match.lattice.vocabulary.capital_months and match.spelling(match.end - 1).istitle()
