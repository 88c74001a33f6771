"""Load a language's grammar from data/<code>.toml.

Patterns run on a `Wording`: lowercase words without accents or apostrophes, one space apart, with `spellings`
applied. They match whole words, and line breaks in them are ignored. `{name}` stands for a macro or another pattern,
and `{v}` for the value of a claim.

A claim rule is `[head, pattern]`, and its head reads `[-|!]attribute[=value][?kind,...]`: "-" denies the value, "!"
says that it has ended, "=" fixes it, and "?" demands a word of that kind in it (a section of concepts.txt, "name", or
"unknown" for a rare word that may be a name).
The group `topic` holds what a favourite is of, and `old` a value that was left behind.
"""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from itertools import count

from companions.language.facts.concepts import DATA, LANGUAGES, phrases
from companions.language.terms import stems

_HEAD = re.compile(r"([-!]?)(\w+)(?:=(\w+))?(?:\?([\w,]+))?")


@dataclass(frozen=True, slots=True)
class Rule:
    attribute: str
    pattern: re.Pattern[str]
    value: str | None
    needs: frozenset[str]
    denies: bool
    ends: bool


@dataclass(frozen=True, slots=True, eq=False)
class Language:
    code: str
    copula: str
    endings: tuple[str, ...]
    units: dict[str, int]
    fillers: frozenset[str]
    common: frozenset[str]
    """As stems."""
    spellings: dict[str, str]
    concepts: dict[str, str]
    phrase_starts: frozenset[str]
    vocabulary: frozenset[str]
    patterns: dict[str, re.Pattern[str]]
    rules: tuple[Rule, ...]
    style: tuple[Rule, ...]


def group(match: re.Match[str], name: str) -> tuple[int, int] | None:
    """The span of a named group, which a pattern may hold once in each of its branches."""
    for numbered, text in match.groupdict().items():
        if text is not None and numbered.rpartition("_")[0] == name:
            return match.span(numbered)
    return None


@cache
def languages() -> dict[str, Language]:
    return {code: _load(code) for code in LANGUAGES}


def _load(code: str) -> Language:
    data = tomllib.loads((DATA / f"{code}.toml").read_text(encoding="utf-8"))
    claims = data["claims"]
    sources = data["patterns"] | {"naming": claims["naming"], "refusal": claims["refusal"]}
    macros = {name: f"(?:{source})" for name, source in (sources | data["macros"]).items()} | {"v": "(?P<v>.+)"}

    def compiled(source: str) -> re.Pattern[str]:
        for _ in range(3):
            source = re.sub(r"\{([a-z_]+)\}", lambda name: macros[name[1]], source)
        numbers = count()
        source = re.sub(r"\(\?P<(\w+)>", lambda name: f"(?P<{name[1]}_{next(numbers)}>", source.replace("\n", ""))
        return re.compile(rf"(?<![^ ])(?:{source})(?:(?![^ ])|(?<![^ ]))")

    def rule(head: str, source: str) -> Rule:
        parts = _HEAD.fullmatch(head)
        if not parts:
            raise ValueError(f"{code}.toml: {head!r} is not the head of a rule")
        sign, attribute, value, needs = parts.groups()
        return Rule(
            attribute, compiled(source), value, frozenset(needs.split(",") if needs else ()), bool(sign), sign == "!"
        )

    concepts = phrases(code)
    wording = " ".join([*macros.values(), *(source for _, source in claims["rules"] + claims["style"]), *concepts])
    return Language(
        code=code,
        copula=data["copula"],
        endings=tuple(data["endings"].split()),
        units=data["units"],
        fillers=frozenset(data["fillers"].split()),
        common=frozenset(stems(data["common"] + data["fillers"])),
        spellings=data["spellings"],
        concepts=concepts,
        phrase_starts=frozenset(phrase.split()[0] for phrase in concepts if " " in phrase),
        vocabulary=frozenset(re.findall("[a-z]{3,}", wording)) | {word for word in data["spellings"] if len(word) > 1},
        patterns={name: compiled(source) for name, source in sources.items()},
        rules=tuple(rule(*entry) for entry in claims["rules"]),
        style=tuple(rule(*entry) for entry in claims["style"]),
    )
