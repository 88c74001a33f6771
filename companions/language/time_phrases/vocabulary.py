"""Each language's time.toml, indexed by first word.

`months`, `weekdays` (from Monday), `numbers` (from one), `tens` (from twenty) and `ordinals` are in order, parted by
semicolons. `month_first` lists the locales that read 3/4 as March 4, and `capital_months` says that months are written
with a capital.

`words` maps "tag" or "tag:value" to comma-separated expressions, without accents. The tags are the symbols that
the rules use. An expression that ends in "?" is also an ordinary word or a name, and is a time only with a cue;
one that ends in "??" is far more often that, and is a time only inside a longer phrase.
"""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from ..words import tables

# No phrase is without one of these or a digit, so text that has none needs no parsing.
_ANCHOR_TAGS = {
    *("month", "weekday", "unit", "units", "weekend", "weekends", "today", "part", "night", "season", "holiday"),
    *("noon", "decade", "meridiem", "oclock", "todate", "halfmonth", "eve", "otherday"),
}
# The lists that are in order: their tag, first value and step.
_IN_ORDER = {
    "months": ("month", 1, 1),
    "weekdays": ("weekday", 0, 1),
    "numbers": ("number", 1, 1),
    "tens": ("number", 20, 10),
    "ordinals": ("ordinal", 1, 1),
}


@dataclass(frozen=True, slots=True)
class Entry:
    words: tuple[str, ...]
    tag: str
    value: str
    doubt: int


class Vocabulary:
    def __init__(self, table: dict[str, Any]) -> None:
        self.capital_months: bool = table.get("capital_months", False)
        words = {
            f"{tag}:{start + step * index}": spellings
            for name, (tag, start, step) in _IN_ORDER.items()
            if name in table
            for index, spellings in enumerate(table[name].split(";"))
        } | table.get("words", {})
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


VOCABULARIES = {code: Vocabulary(table) for code, table in tables("time").items()}
MONTH_FIRST = frozenset(locale for table in tables("time").values() for locale in table.get("month_first", ()))
ANCHORS = frozenset().union(*(vocabulary.anchors for vocabulary in VOCABULARIES.values()))


def names_of(tag: str) -> dict[str, int]:
    """Every language's words for a "month" or a "weekday", each with its number."""
    entries = (entry for words in VOCABULARIES.values() for group in words.entries.values() for entry in group)
    return {" ".join(entry.words): int(entry.value) for entry in entries if entry.tag == tag}
