"""When a plan, a stay or an event takes place: "next Tuesday" becomes a date, counted from when it was said."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from companions.language.facts.claims import LONGEST_READ
from companions.language.facts.frames import Fact
from companions.language.sentences import sentences
from companions.language.time_phrases import LATEST, Window, spoken_windows
from companions.language.time_phrases.reading import end_of_spoken_length

JUST_PAST = timedelta(days=14)
"""For so long after its end, an occasion is still told."""
# With no date given, a stay or an occasion is told for this long.
_UNDATED = {"stay": timedelta(days=28), "event": timedelta(days=90), "visited": timedelta(days=90)}
_FARTHEST = timedelta(days=20 * 365)

Phase = Literal["coming", "under way", "just past", ""]


@dataclass(frozen=True, slots=True)
class Dates:
    starts_at: datetime | None = None
    ends_at: datetime | None = None
    expires_at: datetime | None = None

    def __bool__(self) -> bool:
        return bool(self.starts_at or self.expires_at)

    def is_expired(self, now: datetime) -> bool:
        return self.expires_at is not None and self.expires_at <= now

    def phase(self, now: datetime) -> Phase:
        """Empty for what is no dated occasion, or no longer one."""
        if not (self.starts_at and self.ends_at) or now - self.ends_at >= JUST_PAST or self.is_expired(now):
            return ""
        return "coming" if now < self.starts_at else "under way" if now < self.ends_at else "just past"

    def is_apart_from(self, other: "Dates") -> bool:
        if not (self.starts_at and self.ends_at and other.starts_at and other.ends_at):
            return False
        return self.ends_at <= other.starts_at or other.ends_at <= self.starts_at


def dates_of(fact: Fact, line: str, *, said_at: datetime, language: str) -> Dates:
    """`line` is all that was said, and `said_at` is in the person's time zone."""
    claim = fact.frame.main
    if len(fact.frame.claims) > 1 and any(one.time == "now" and one.attribute != "stay" for one in fact.frame.claims):
        return Dates()  # A text that was added whole must not expire with one of its claims.
    # An ending or a milestone has a date, and never expires.
    if claim.time == "ended" or (claim.attribute, claim.time) == ("event", "now"):
        ended = [one for one in spoken_windows(fact.text, said_at=said_at, language=language) if one.start <= said_at]
        return Dates(ended[0].start, ended[0].end) if ended else Dates()
    is_stay = claim.attribute == "stay"
    if claim.time == "past" or not (is_stay or claim.time == "planned"):
        return Dates()
    # The date is often in the rest of the sentence: "dentist on Friday, dreading it".
    around = next((sentence for sentence in sentences(line[:LONGEST_READ]) if claim.words in sentence), "")
    windows = _windows_ahead(fact.text, said_at, language) or _windows_ahead(around, said_at, language)
    start, end = (windows[0].start, windows[0].end) if windows else (None, None)
    if is_stay:
        begun = not (start and end) or (claim.time == "now" and end - start <= timedelta(days=1))
        start, end = said_at if begun else start, max((one.end for one in windows), default=None)
        length = end_of_spoken_length(around or fact.text, start=start, language=language) if start else None
        end = length if length and length - said_at < _FARTHEST else end
    if start and end:
        return Dates(start, end, min(end + JUST_PAST, LATEST))
    return Dates(expires_at=said_at + _UNDATED[claim.attribute]) if claim.attribute in _UNDATED else Dates()


def _windows_ahead(text: str, said_at: datetime, language: str) -> list[Window]:
    windows = spoken_windows(text, said_at=said_at, language=language, ahead=True)
    # "Today" is mostly when they heard of it: "found out today that my exam is on Monday".
    later = [one for one in windows if one.start > said_at or one.end > said_at + timedelta(days=1)]
    return [one for one in later or windows if said_at < one.end < said_at + _FARTHEST]
