"""The three languages' word lists, indexed by first word.

A list maps "tag" or "tag:value" to comma-separated expressions, without accents. The tags are the symbols that
the rules use. An expression that ends in "?" is also an ordinary word or a name, and is a time only with a cue;
one that ends in "??" is far more often that, and is a time only inside a longer phrase.
"""

from collections import defaultdict
from dataclasses import dataclass

from . import english, french, spanish

# No phrase is without one of these or a digit, so text that has none needs no parsing.
_ANCHOR_TAGS = {
    *("month", "weekday", "unit", "units", "weekend", "weekends", "today", "part", "night", "season", "holiday"),
    *("noon", "decade", "meridiem", "oclock", "todate", "halfmonth", "eve", "otherday"),
}


@dataclass(frozen=True, slots=True)
class Entry:
    words: tuple[str, ...]
    tag: str
    value: str
    doubt: int


class Vocabulary:
    def __init__(self, words: dict[str, str], *, capital_months: bool) -> None:
        self.capital_months = capital_months
        entries = defaultdict(list)
        for key, expressions in words.items():
            tag, _, value = key.partition(":")
            for expression in map(str.strip, expressions.split(",")):
                entry = Entry(tuple(expression.rstrip("?").split()), tag, value, expression.count("?"))
                entries[entry.words[0]].append(entry)
        self.entries: dict[str, list[Entry]] = dict(entries)
        every = [entry for group in entries.values() for entry in group]
        self.known = frozenset(word for entry in every for word in entry.words)
        glue = {word for entry in every if entry.tag in ("the", "of", "cue", "stop", "a") for word in entry.words}
        self.anchors = frozenset(
            max(set(entry.words) - glue or entry.words, key=lambda word: (len(word), word))
            for entry in every
            if entry.tag in _ANCHOR_TAGS and not (entry.tag in ("meridiem", "oclock") and len(entry.words[0]) < 3)
        )
        # Anchors of a spelled-out day with no month ("on the ninth") are too common to look for in every line.
        self.ordinals = frozenset(entry.words[0] for entry in every if entry.tag in ("ordinal", "number"))


def _numbered(tag: str, spellings: str, start: int, step: int = 1) -> dict[str, str]:
    return {f"{tag}:{start + step * index}": words for index, words in enumerate(spellings.split(";"))}


VOCABULARIES = {
    code: Vocabulary(
        _numbered("month", language.MONTHS, 1)
        | _numbered("weekday", language.WEEKDAYS, 0)
        | _numbered("number", language.NUMBERS, 1)
        | _numbered("number", language.TENS, 20, 10)
        | _numbered("ordinal", language.ORDINALS, 1)
        | language.WORDS,
        capital_months=code == "en",
    )
    for code, language in (("en", english), ("es", spanish), ("fr", french))
}
ANCHORS = frozenset().union(*(vocabulary.anchors for vocabulary in VOCABULARIES.values()))
