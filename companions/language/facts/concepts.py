"""The table of words that mean the same thing in English, Spanish and French (data/concepts.txt)."""

from collections.abc import Iterator
from functools import cache
from itertools import product
from pathlib import Path

DATA = Path(__file__).parent / "data"
LANGUAGES = ("en", "es", "fr")


@cache
def _table() -> tuple[dict[str, dict[str, str]], dict[str, str]]:
    exact: dict[str, dict[str, str]] = {language: {} for language in LANGUAGES}
    kinds: dict[str, str] = {}
    kind = ""
    for line in (DATA / "concepts.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            kind = line.strip("[]")
        elif line and not line.startswith("#"):
            columns = line.split(" | ")
            label = columns[0].split(",")[0]
            key = label if kind == "number" else "#" + label
            kinds[key] = kind
            for language, column in zip(LANGUAGES, columns if len(columns) > 1 else columns * 3, strict=True):
                for entry in column.split(","):
                    for phrase in _genders(entry, language):
                        exact[language].setdefault(phrase, key)
    plurals = {
        language: {plural: key for phrase, key in phrases.items() for plural in _plurals(phrase, key, language)}
        for language, phrases in exact.items()
    }
    return {language: plurals[language] | exact[language] for language in LANGUAGES}, kinds


def _genders(entry: str, language: str) -> Iterator[str]:
    feminine = "a" if language == "es" else "e"
    yield entry.replace("@", "o").replace("+", "")
    yield entry.replace("@", "a").replace("+", feminine)


def _plurals(phrase: str, key: str, language: str) -> Iterator[str]:
    if key.isdigit() or len(phrase) < 3:
        return
    words = phrase.split()
    for forms in product(*([word, _plural(word, language)] for word in words)):
        yield " ".join(forms)


def _plural(word: str, language: str) -> str:
    if language == "es":
        return word + ("s" if word[-1] in "aeiou" else "es")
    if language == "fr":
        return word + ("x" if word.endswith(("au", "eu")) else "s")
    return word + ("es" if word.endswith(("ch", "sh", "s", "x", "ato", "ngo")) else "s")


def phrases(language: str) -> dict[str, str]:
    """Every known word or phrase of a language, with its concept's key."""
    return _table()[0][language]


def kind_of(key: str) -> str:
    """The section of the table that a key is in ("job", "food"), "number", or "" for an unknown word."""
    return "number" if key[:1].isdigit() else _table()[1].get(key, "")
