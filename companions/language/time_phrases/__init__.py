"""Time phrases in English, Spanish and French. See docs/time-phrases.md."""

from .reading import parse_query, spoken_windows
from .windows import EARLIEST, LATEST, TimePhraseError, TimeQuery, Window

__all__ = ["EARLIEST", "LATEST", "TimePhraseError", "TimeQuery", "Window", "parse_query", "spoken_windows"]
