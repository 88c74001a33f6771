"""Words that mean the same thing in every language, read from each language's concepts.txt.

A file has a `[section]` for each kind of thing, and a line for each concept: `label: word,word`. The label is the
concept's first English word, so English leaves it out. Words are in lower case without accents, with a space for a
hyphen or an apostrophe. The lexicon's `plurals` and `genders` give their other forms.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product

from companions.language.lexicon import LEXICONS, Lexicon
from companions.language.words import CODES, text_of


@cache
def phrases(language: str) -> dict[str, str]:
    """Every known word or phrase of a language, with its concept's key."""
    lexicon = LEXICONS[language]
    exact: dict[str, str] = {}
    for key, _, entries in _concepts(language):
        for entry, gender in product(entries, (0, 1)):
            letters = {ord(mark): forms[gender] for mark, forms in lexicon.genders.items()}
            exact.setdefault(entry.translate(letters), key)
    counted = {phrase: key for phrase, key in exact.items() if len(phrase) > 2 and not key.isdigit()}
    return {plural: key for phrase, key in counted.items() for plural in _plurals(phrase, lexicon)} | exact


def kind_of(key: str) -> str:
    """The section that a key is in ("job", "food"), "number", or "" for an unknown word."""
    return "number" if key[:1].isdigit() else _kinds().get(key, "")


def included_in(key: str) -> frozenset[str]:
    """The concepts that this one takes in, by words/wholes.txt: wine is alcohol."""
    return _wholes().get(key, frozenset())


def with_kinds(keys: Sequence[str]) -> list[str]:
    return [*keys, *(key for whole in keys for key in included_in(whole))]


@cache
def _wholes() -> dict[str, frozenset[str]]:
    rows = (line.split(": ") for line in text_of("wholes.txt").splitlines() if not line.startswith("#"))
    return {f"#{whole}": frozenset(f"#{kind}" for kind in kinds.split(",")) for whole, kinds in rows}


@cache
def _kinds() -> dict[str, str]:
    return {key: kind for code in reversed(CODES) for key, kind, _ in _concepts(code)}


def _concepts(language: str) -> Iterator[tuple[str, str, list[str]]]:
    """Key, kind and words: the language's own, then those that are spelt alike in all."""
    kind = ""
    for line in f"{text_of(f'{language}/concepts.txt')}\n{text_of('concepts.txt')}".splitlines():
        if line.startswith("["):
            kind = line.strip("[]")
        elif line and not line.startswith("#"):
            label, _, words = line.rpartition(": ")
            label = label or words.split(",")[0]
            yield label if kind == "number" else "#" + label, kind, words.split(",")


def _plurals(phrase: str, lexicon: Lexicon) -> Iterator[str]:
    def plural(word: str) -> str:
        return word + next((ending for pattern, ending in lexicon.plurals.items() if re.search(pattern, word)), "")

    return map(" ".join, product(*([word, plural(word)] for word in phrase.split())))
