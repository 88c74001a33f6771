"""What reading a time phrase gives back."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

# The bounds of open phrases ("before May"): far from datetime's own limits, so any zone can show them.
EARLIEST = datetime(1000, 1, 1, tzinfo=UTC)
LATEST = datetime(3000, 1, 1, tzinfo=UTC)

ErrorCode = Literal["impossible_date", "out_of_range"]

_MESSAGES: dict[ErrorCode, str] = {
    "impossible_date": "That date does not exist in the calendar.",
    "out_of_range": "That time is too far away: dates go from the year 1000 to 2999.",
}


@dataclass(frozen=True, slots=True)
class Window:
    """From `start` up to but not including `end`. Given out in UTC, where no hour happens twice."""

    start: datetime
    end: datetime


@dataclass(frozen=True, slots=True)
class TimeQuery:
    """A query split into its time `phrase`, the `window` that means, and the remaining `words`."""

    window: Window | None
    phrase: str
    words: str


class TimePhraseError(ValueError):
    """A phrase that is plainly a time but names none. The message never quotes the text, so it is safe to log."""

    def __init__(self, code: ErrorCode) -> None:
        super().__init__(code)
        self.code = code
        self.message = _MESSAGES[code]

    def __str__(self) -> str:
        return self.message
