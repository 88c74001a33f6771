"""Loads what extraction knows of each language from its facts.toml.

`patterns` run on a `Wording`: lowercase words without accents or apostrophes, one space apart, with `spellings`
applied. They match whole words, and line breaks in them are ignored.

A key of `sentences` reads `[their] relation [not] [past|ended|planned] [~ pattern]`. The first whose pattern fits the
start of the value is used. `{}` stands for the value, and `{of}` for whom or what the claim is about. `{the}` and `{a}`
stand for the value with that article, and `{as_said}` with the person's own. They are known only if the person put a
word of `articles` before it, so a list of sentences gives others to fall back on.
"""

import re
from collections.abc import Set
from dataclasses import dataclass
from functools import cache
from itertools import chain

from companions.language.concepts import phrases
from companions.language.lexicon import NEVER
from companions.language.terms import fold, stems
from companions.language.words import CODES, DEFAULT, tables


@dataclass(frozen=True, slots=True, eq=False)
class Language:
    code: str
    units: dict[str, int]
    joins_numbers: str
    """The "y" of "treinta y cuatro"."""
    fillers: frozenset[str]
    claim_words: frozenset[str]
    common: frozenset[str]
    """The stems of the fillers, and of words too frequent to give a deleted memory away."""
    spellings: dict[str, str]
    concepts: dict[str, str]
    phrase_starts: frozenset[str]
    patterns: dict[str, re.Pattern[str]]
    articles: dict[str, dict[str, str]]
    sentences: dict[str, list[tuple[str, str]]]
    sentence_words: frozenset[str]
    """Those that we put around a value."""
    contractions: list[tuple[re.Pattern[str], str]]

    def sentence(self, name: str, value: str, articles: Set[str] = frozenset()) -> str:
        """The template, or "" if there is none. `articles` are those that are known for the value."""
        fitting = (text for start, text in self.sentences.get(name, ()) if re.match(start, fold(value)))
        return next((text for text in fitting if articles >= set(re.findall(r"{(the|a|as_said)}", text))), "")


@cache
def languages() -> dict[str, Language]:
    return {code: _load(code) for code in CODES}


def _load(code: str) -> Language:
    # What a language leaves out is empty, and a pattern that it leaves out matches nothing.
    complete = tables("facts")[DEFAULT]
    data = {name: type(value)() for name, value in complete.items()} | tables("facts")[code]
    patterns = dict.fromkeys(complete["patterns"], NEVER) | data["patterns"]
    sentences: dict[str, list[tuple[str, str]]] = {}
    for key, texts in data["sentences"].items():
        name, _, start = key.partition(" ~ ")
        sentences.setdefault(name, []).extend((start, text) for text in ([texts] if isinstance(texts, str) else texts))
    concepts = phrases(code)
    return Language(
        code=code,
        units=data["units"],
        joins_numbers=data["joins_numbers"],
        fillers=frozenset(data["fillers"].split()),
        claim_words=frozenset(data["claim_words"].split()),
        common=frozenset(stems(data["common"] + data["fillers"])),
        spellings=data["spellings"],
        concepts=concepts,
        phrase_starts=frozenset(phrase.split()[0] for phrase in concepts if " " in phrase),
        patterns={name: _whole_words(source.replace("\n", "")) for name, source in patterns.items()},
        articles={word: forms for words, forms in data["articles"].items() for word in words.split()},
        sentences=sentences,
        sentence_words=frozenset(
            word for _, text in chain(*sentences.values()) for word in re.findall(r"\w+", fold(text))
        ),
        contractions=[(re.compile(source, re.IGNORECASE), text) for source, text in data["contractions"].items()],
    )


def _whole_words(source: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![^ ])(?:{source})(?:(?![^ ])|(?<![^ ]))")
