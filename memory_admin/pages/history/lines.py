"""A line of the log as History shows it: cut to size, with the words that match marked."""

from dataclasses import dataclass

from companions.conversations.models import Message
from companions.conversations.search import Hit, best_excerpt, matched_spans
from companions.language.time_phrases import Window


@dataclass(frozen=True)
class ShownLine:
    message: Message
    # The text in order, each piece with whether it matches. Templates escape it like any other.
    pieces: list[tuple[str, bool]]
    cut_before: bool
    cut_after: bool
    outside_window: bool
    speaks_of_window: bool


def show_line(
    message: Message, *, size: int, words: str = "", hit: Hit | None = None, window: Window | None = None
) -> ShownLine:
    text = best_excerpt(message.text, words, size) if words else message.text[:size]
    pieces, reached = [], 0
    for start, end in matched_spans(text, words) if words else []:
        pieces += [(text[reached:start], False), (text[start:end], True)]
        reached = end
    cut_before = not message.text.startswith(text)
    return ShownLine(
        message,
        [*pieces, (text[reached:], False)],
        cut_before=cut_before,
        cut_after=not message.text.endswith(text) if cut_before else len(text) < len(message.text),
        outside_window=bool(hit and not hit.in_window),
        speaks_of_window=bool(hit and hit.in_window and window and not window.start <= message.at < window.end),
    )
