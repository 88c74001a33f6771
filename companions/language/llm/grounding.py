"""Checks by words that a model's text keeps to its source. They catch the obvious, and prove nothing."""

import re

from companions.language.sentences import sentences
from companions.language.terms import content_terms, fold, stems

_WORD = re.compile(r"\d+|[^\W\d_]+")


def plain(text: str) -> str:
    """Its words alone, since models tidy case, accents and punctuation when they copy."""
    return " ".join(_WORD.findall(fold(text)))


def is_quoted(quote: str, source: str) -> bool:
    words = plain(quote)
    # Scripts without spaces have no word ends to keep to.
    edge = " " if words.isascii() else ""
    return bool(stems(quote)) and f"{edge}{words}{edge}" in f" {plain(source)} "


def numbers(text: str) -> set[str]:
    return set(re.findall(r"\d+", text))


def specifics(text: str) -> set[str]:
    """Its numbers, and the words that have a capital without starting a sentence."""
    found = numbers(text)
    for sentence in sentences(text):
        first = _WORD.search(sentence)
        names = [
            t for t in content_terms(sentence) if first and t.start > first.start() and sentence[t.start].isupper()
        ]
        found.update(word for term in names for word in plain(sentence[term.start : term.end]).split())
    return found


def keeps_to(text: str, source: str, *, share: float) -> bool:
    """Whether the source has all the text's names and numbers, and at least that share of its content words."""
    words = set(plain(source).split())
    if not specifics(text) <= words:
        return False
    known, terms = set(stems(source)), content_terms(text)
    return sum(term.stem in known or plain(term.word) in words for term in terms) >= share * len(terms)
