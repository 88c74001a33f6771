"""Find the time phrases in a query or a logged line."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import reduce
from itertools import islice

from ..characters import fold
from ..words import DEFAULT
from .cues import Match, cue_length, is_a_time, looks_ahead
from .grammar import GRAMMAR
from .parser import Parser, Setting
from .periods import Period
from .tokens import Lattice, Token, tokenize
from .units import shift
from .vocabulary import ANCHORS, MONTH_FIRST, VOCABULARIES
from .windows import EARLIEST, LATEST, TimePhraseError, TimeQuery, Window

_WORD = re.compile(r"[a-z]+")
_DATE_DIGITS = re.compile(r"[0-9](?:[0-9]{3}|[/.:-][0-9]|st|nd|rd|th|0s| ?[ap]m)")
# How many tokens before its first time word a phrase can start.
_LEAD = 8
# Time words examined per text and language: with this, a huge text costs little more than splitting it.
_MOST_ANCHORS = 100
_MOST_SPOKEN = 4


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


def spoken_windows(text: str, *, said_at: datetime, language: str, ahead: bool = False) -> list[Window]:
    """The first few times that a line speaks of. "Since May" gives May: an open end would match every search.

    With `ahead`, the line is known to be about the future, so "Friday" is the coming one.
    """
    plain = fold(text)
    if ANCHORS.isdisjoint(_WORD.findall(plain)) and not _DATE_DIGITS.search(plain):
        return []
    setting = Setting(said_at, _month_first(language), spoken=True)
    windows: list[Window] = []
    for match in sorted(_matches(text, setting, language, query=False), key=lambda match: match.start):
        try:
            window = _window(match.period, replace(setting, ahead=ahead or looks_ahead(match)))
        except TimePhraseError:
            continue
        if window not in windows:
            windows.append(window)
        if len(windows) == _MOST_SPOKEN:
            break
    return windows


def end_of_spoken_length(text: str, *, start: datetime, language: str) -> datetime | None:
    """When "three weeks" is over, counted from `start`. "In three weeks" is a date, and no length."""
    setting = Setting(start, _month_first(language), spoken=True)
    dated = {n for match in _matches(text, setting, language, query=False) for n in range(match.start, match.end)}
    tokens = tokenize(text)[:_MOST_ANCHORS]
    parser = Parser(GRAMMAR, Lattice(text, tokens, VOCABULARIES.get(language[:2], VOCABULARIES[DEFAULT])), setting)
    for index in range(len(tokens)):
        for _, length in parser.read("duration", index)[:1] if index not in dated else ():
            with suppress(OverflowError, ValueError):
                return reduce(lambda moment, part: shift(moment, part[1], part[0]), length, start)
    return None


def _month_first(language: str) -> bool:
    return language.lower().replace("_", "-") in MONTH_FIRST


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


def _matches(text: str, setting: Setting, language: str, *, query: bool) -> list[Match]:
    """Phrases that do not overlap, best first: the longest, then in the person's own language."""
    tokens = tokenize(text)
    found: list[Match] = []
    for code in sorted(VOCABULARIES, key=lambda code: code != language[:2].lower()):
        parser = Parser(GRAMMAR, Lattice(text, tokens, VOCABULARIES[code]), setting)
        reached = 0
        for index in _starts(parser.lattice, query=query):
            if index >= reached and (match := _match_at(parser, index, query=query)):
                found.append(match)
                reached = match.end if match.end - index > _LEAD else 0
    taken: set[int] = set()
    kept = []
    for match in sorted(found, key=lambda match: (match.start - match.cue - match.end, match.start - match.end)):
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


def _match_at(parser: Parser, index: int, *, query: bool) -> Match | None:
    lattice = parser.lattice
    readings = parser.read("phrase", index)
    # "Après-midi" is not "after noon".
    if query and "part" not in lattice.words(index):
        readings = readings + parser.read("searchphrase", index)
    for end, period in sorted(readings, key=lambda reading: (-reading[0], -reading[1].certainty)):
        match = Match(index, end, period, lattice, cue=cue_length(lattice, index))
        if is_a_time(match, query=query):
            return match
    return None
