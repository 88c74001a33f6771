"""Where in a line a query's words are."""

from collections import Counter

from companions.conversations.search.query import subject_stems
from companions.language.terms import content_terms, is_unspaced

EXCERPT = 420
_LEAD = 80


def matched_spans(text: str, words: str) -> list[tuple[int, int]]:
    """The (start, end) of each stretch of `text` that matches one of `words`: in order, and never overlapping."""
    spans: list[tuple[int, int]] = []
    for start, end, _ in _matches(text, words):
        if spans and start <= spans[-1][1]:
            spans[-1] = (spans[-1][0], max(end, spans[-1][1]))
        else:
            spans.append((start, end))
    return spans


def best_excerpt(text: str, words: str, size: int = EXCERPT) -> str:
    """The stretch of about `size` characters that holds most of the words; the start of the text if none does."""
    if len(text) <= size:
        return text
    matches = _matches(text, words)
    frequency = Counter(stem for _, _, stem in matches)
    inside: Counter[str] = Counter()
    best, start, first = 0.0, 0, 0
    for _, end, stem in matches:
        inside[stem] += 1
        while first < len(matches) - 1 and end - matches[first][0] > size - _LEAD:
            inside[matches[first][2]] -= 1
            first += 1
        # A word that is all over the line says less about where to look.
        worth = sum(1 + 1 / frequency[held] for held, count in inside.items() if count > 0)
        if worth > best:
            best, start = worth, matches[first][0]
    start = max(0, min(start - _LEAD, len(text) - size))
    if start:
        start = text.find(" ", start, start + _LEAD // 2) + 1 or start
    return text[start : start + size]


def _matches(text: str, words: str) -> list[tuple[int, int, str]]:
    wanted = set(subject_stems(words, has_window=False))
    characters = {stem for stem in wanted if len(stem) == 1 and is_unspaced(stem)}
    found = [(term.start, term.end, term.stem) for term in content_terms(text) if term.stem in wanted]
    if characters:
        found += [(at, at + 1, character) for at, character in enumerate(text) if character in characters]
    return sorted(found)
