"""Loads what extraction knows of each language from data/<code>.toml.

`patterns` run on a `Wording`: lowercase words without accents or apostrophes, one space apart, with `spellings`
applied. They match whole words, and line breaks in them are ignored.

A key of `sentences` reads `[their] relation [not] [past|ended|planned] [~ pattern]`. The first whose pattern fits the
start of the value is used. `{}` stands for the value, and `{of}` for whom or what the claim is about.
"""

import re
import tomllib
from collections import defaultdict
from dataclasses import dataclass
from functools import cache

from companions.language.facts.concepts import DATA, LANGUAGES, phrases
from companions.language.lexicon import LEXICONS
from companions.language.terms import fold, stems

_SAMPLE = 400
_AROUND = 2.0
"""All that is around a text has at most this many votes."""


@dataclass(frozen=True, slots=True, eq=False)
class Language:
    code: str
    endings: tuple[str, ...]
    """Of words that are likely to be of this language."""
    units: dict[str, int]
    fillers: frozenset[str]
    claim_words: frozenset[str]
    common_words: frozenset[str]
    common: frozenset[str]
    """The stems of those and of the fillers."""
    spellings: dict[str, str]
    concepts: dict[str, str]
    phrase_starts: frozenset[str]
    patterns: dict[str, re.Pattern[str]]
    sentences: dict[str, list[tuple[str, str]]]
    contractions: list[tuple[re.Pattern[str], str]]

    def sentence(self, name: str, value: str) -> str:
        """The template, or "" if there is none."""
        return next((text for start, text in self.sentences.get(name, ()) if re.match(start, fold(value))), "")


@cache
def languages() -> dict[str, Language]:
    return {code: _load(code) for code in LANGUAGES}


def _load(code: str) -> Language:
    data = tomllib.loads((DATA / f"{code}.toml").read_text(encoding="utf-8"))
    sentences: dict[str, list[tuple[str, str]]] = {}
    for key, text in data["sentences"].items():
        name, _, start = key.partition(" ~ ")
        sentences.setdefault(name, []).append((start, text))
    concepts = phrases(code)
    return Language(
        code=code,
        endings=tuple(data["endings"].split()),
        units=data["units"],
        fillers=frozenset(data["fillers"].split()),
        claim_words=frozenset(data["claim_words"].split()),
        common_words=frozenset(data["common"].split()),
        common=frozenset(stems(data["common"] + data["fillers"])),
        spellings=data["spellings"],
        concepts=concepts,
        phrase_starts=frozenset(phrase.split()[0] for phrase in concepts if " " in phrase),
        patterns={name: _whole_words(source.replace("\n", "")) for name, source in data["patterns"].items()},
        sentences=sentences,
        contractions=[(re.compile(source, re.IGNORECASE), text) for source, text in data["contractions"].items()],
    )


def _whole_words(source: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![^ ])(?:{source})(?:(?![^ ])|(?<![^ ]))")


def language_of(text: str, around: str = "") -> str:
    """A clause is often too short for stop words to tell, so every known word has a vote, as do those `around`."""
    near, far = _tally(text[:_SAMPLE]), _tally(around[-_SAMPLE:])
    weight = _AROUND / max(sum(far.values()), _AROUND)
    return max(LANGUAGES, key=lambda code: near[code] + weight * far[code])


def _tally(text: str) -> dict[str, float]:
    totals: dict[str, float] = defaultdict(float)
    for word in re.finditer(r"[^\W\d_]+", text):
        plain = fold(word[0])
        votes = _votes().get(plain) or {code: 0.4 for code, one in languages().items() if plain.endswith(one.endings)}
        may_be_name = word.start() and word[0].istitle() and len(plain) > 1
        for code, vote in votes.items():
            totals[code] += vote * (0.4 if may_be_name else 1)
    for code, lexicon in LEXICONS.items():
        totals[code] += any(letter in text for letter in lexicon.letters) + 0.3 * (code != "en" and "é" in text)
    return totals


@cache
def _votes() -> dict[str, dict[str, float]]:
    votes: dict[str, dict[str, float]] = defaultdict(dict)
    for code, language in languages().items():
        built = (fold(text.replace("{of}", "")) for options in language.sentences.values() for _, text in options)
        known = re.findall("[a-z]{3,}", " ".join([*language.concepts, *language.spellings, *built]))
        for word in [*known, *language.claim_words, *language.common_words]:
            votes[word][code] = 1.0
        for word in [*language.fillers, *LEXICONS[code].stop_words.split()]:
            votes[word][code] = 1.5
    return {word: {code: vote / len(voters) for code, vote in voters.items()} for word, voters in votes.items()}
