"""Find the time phrases in a query or a logged line, and tell them from ordinary words."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from itertools import islice

from .grammar import GRAMMAR
from .parser import Parser, Setting
from .periods import Certainty, Period, finer
from .tokens import Lattice, Token, tokenize, unaccented
from .vocabulary import ANCHORS, VOCABULARIES
from .windows import EARLIEST, LATEST, TimePhraseError, TimeQuery, Window

_WORD = re.compile(r"[a-z]+")
_DATE_DIGITS = re.compile(r"[0-9](?:[0-9]{3}|[/.:-][0-9]|st|nd|rd|th|0s| ?[ap]m)")
# How many tokens before its first time word a phrase can start.
_LEAD = 8
# Time words examined per text and language: with this, a huge text costs little more than splitting it.
_MOST_ANCHORS = 100
_MOST_SPOKEN = 4
_TENSE_REACH = 12


@dataclass(frozen=True, slots=True)
class _Match:
    start: int
    end: int
    period: Period
    lattice: Lattice
    # Tokens that are only a cue ("in") leave the query with the phrase, but do not make it a better reading.
    cue: int = 0


def parse_query(text: str, *, now: datetime, language: str) -> TimeQuery:
    """Split a search query into a window and words. Raises TimePhraseError, and nothing else."""
    setting = Setting(now, _month_first(language))
    matches = _matches(text, setting, language, query=True)
    if not matches:
        return TimeQuery(None, "", text.strip())
    best = matches[0]
    tokens = best.lattice.tokens
    last = best.end - (0 if "possessive" in best.lattice.words(best.end) else 1)
    start, end = tokens[best.start - best.cue].start, tokens[last].end
    before, after = text[:start].rstrip().rstrip(","), text[end:].lstrip(",").strip()
    words = (before + ("" if after[:1] in ("?", "!", ".") else " ") + after).strip()
    return TimeQuery(_window(best.period, setting), text[start:end], words if words.strip("¿?¡!.,;: ") else "")


def spoken_windows(text: str, *, said_at: datetime, language: str) -> list[Window]:
    """The first few times that a line speaks of. "Since May" gives May: an open end would match every search."""
    plain = unaccented(text)
    if ANCHORS.isdisjoint(_WORD.findall(plain)) and not _DATE_DIGITS.search(plain):
        return []
    setting = Setting(said_at, _month_first(language))
    windows: list[Window] = []
    for match in sorted(_matches(text, setting, language, query=False), key=lambda match: match.start):
        try:
            window = _window(match.period, replace(setting, ahead=_looks_ahead(match)))
        except TimePhraseError:
            continue
        if window not in windows:
            windows.append(window)
        if len(windows) == _MOST_SPOKEN:
            break
    return windows


def _month_first(language: str) -> bool:
    return language.lower().replace("_", "-") in ("en", "en-us")


def _window(period: Period, setting: Setting) -> Window:
    try:
        local = setting.settle(period)
        start, end = local.start.astimezone(UTC), local.end.astimezone(UTC)
    except TimePhraseError:
        raise
    except (OverflowError, ValueError):
        raise TimePhraseError("out_of_range") from None
    if not (EARLIEST <= start < LATEST and EARLIEST < end <= LATEST):
        raise TimePhraseError("out_of_range")
    # An hour that the clocks skipped has no length: the one that took its place stands in.
    return Window(start, end if end > start else start + timedelta(hours=1))


def _matches(text: str, setting: Setting, language: str, *, query: bool) -> list[_Match]:
    """Phrases that do not overlap, best first: the longest, then in the person's own language."""
    tokens = tokenize(text)
    found: list[_Match] = []
    for code in sorted(VOCABULARIES, key=lambda code: code != language[:2].lower()):
        parser = Parser(GRAMMAR, Lattice(text, tokens, VOCABULARIES[code]), setting)
        reached = 0
        for index in _starts(parser.lattice, query=query):
            if index >= reached and (match := _match_at(parser, index, query=query)):
                found.append(match)
                reached = match.end if match.end - index > _LEAD else 0
    taken: set[int] = set()
    kept = []
    for match in sorted(found, key=lambda match: match.start - match.end):
        if taken.isdisjoint(range(match.start, match.end)):
            taken.update(range(match.start, match.end))
            kept.append(match)
    return kept


def _starts(lattice: Lattice, *, query: bool) -> Iterator[int]:
    vocabulary = lattice.vocabulary

    def anchors(token: Token) -> bool:
        return token.word in vocabulary.anchors or token.word.isdigit() or (query and token.word in vocabulary.ordinals)

    reached = 0
    for anchor in islice((index for index, token in enumerate(lattice.tokens) if anchors(token)), _MOST_ANCHORS):
        start = anchor
        while start > max(reached, anchor - _LEAD) and _may_lead(lattice, start - 1):
            start -= 1
        yield from range(start, anchor + 1)
        reached = anchor + 1


def _may_lead(lattice: Lattice, index: int) -> bool:
    return lattice.tokens[index].word in lattice.vocabulary.known


def _match_at(parser: Parser, index: int, *, query: bool) -> _Match | None:
    lattice = parser.lattice
    readings = (parser.read("openphrase", index) if query else []) + parser.read("phrase", index)
    for end, period in sorted(readings, key=lambda reading: (-reading[0], -reading[1].certainty)):
        match = _Match(index, end, period, lattice, cue=_cue_length(lattice, index))
        if _is_a_time(match, query=query):
            return match
    return None


def _cue_length(lattice: Lattice, index: int) -> int:
    for length in (4, 3, 2, 1):
        words = lattice.words(index - length)
        if any(end == index for tag in ("cue", "softcue") for end, _ in words.get(tag, ())):
            return length
    return 0


def _is_a_time(match: _Match, *, query: bool) -> bool:
    lattice, start, period = match.lattice, match.start, match.period
    first = lattice.words(start)
    if period.every and match.end - start == 1 and lattice.follows("every", start):
        return False
    if "today" in first and "part" in first and match.end - start == 1:
        # "Mañana" is tomorrow, but "la mañana" is a morning.
        return period.grain == "day" and not lattice.follows("the", start) and not lattice.follows("every", start)
    if "the" in first and {"today", "part"} <= lattice.words(start + 1).keys() and period.every is None:
        return period.grain != "day"
    if period.certainty is not Certainty.CUED:
        return period.certainty is Certainty.SURE
    if query and start == 0 and match.end == len(lattice.tokens) and _stands_alone(match):
        return True
    if lattice.follows("cue", start) or (not query and lattice.follows("open", start)):
        return not _is_a_name(match)
    soft = lattice.follows("softcue", start) or "softcue" in first
    return soft and lattice.ends_clause(match.end) and not _is_a_name(match) and not finer(period.grain, "day")


def _stands_alone(match: _Match) -> bool:
    """A whole query such as "march" or "2023" is a time; "sun", "la mer" and "summer" are things to look for."""
    return match.period.every in (None, "day") or (match.period.grain == "month" and match.end == 1)


def _is_a_name(match: _Match) -> bool:
    """Spanish and French months have no capital: "de Julio" and "a Julio" are about a person."""
    lattice = match.lattice
    if match.period.grain != "month" and match.period.every != "week":
        return False
    last = lattice.tokens[match.end - 1]
    cue = lattice.tokens[match.start - 1].word if match.start else ""
    capital = lattice.text[last.start : last.end].istitle()
    return capital and not lattice.vocabulary.capital_months and cue != "en"


def _looks_ahead(match: _Match) -> bool:
    """Whether the phrase's own sentence has a word of the future before it, as in "I'll call on Friday"."""
    lattice = match.lattice
    for index in range(match.start, max(-1, match.start - _TENSE_REACH), -1):
        if not lattice.tokens[index].word.isalnum():
            break
        if "future" in lattice.words(index):
            return True
    return False
