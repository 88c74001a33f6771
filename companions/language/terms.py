"""The words of a text that carry its subject, and the stems by which they are compared."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from companions.language.characters import fold as fold
from companions.language.guessing import forget_texts
from companions.language.guessing import guess_language as guess_language
from companions.language.lexicon import LEXICONS
from companions.language.stemming import stem_of
from companions.language.words import DEFAULT

MAX_WORD = 64
"""A longer run of letters is a hash or an encoded blob, and only its start is compared."""
_REMEMBERED_CHARACTERS = 420

# Thai, Lao, Myanmar, Khmer, kana, Han, and Hangul (which glues particles to its words).
_UNSPACED = (
    "\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3\u3041-\u30fa\u30fc-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7a3"
    "\uf900-\ufaff\uff66-\uff9f\U00020000-\U0002fa1f"
)
# Combining marks are not \w, yet belong to their word: accents, Hebrew and Arabic points, Indic vowel signs.
_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0981-\u0dff"
_LETTER = rf"[^\W_{_UNSPACED}]"
_WORD = re.compile(rf"{_LETTER}++(?:[{_MARKS}]++{_LETTER}*+)*+(?:(?<=[nN])['’][tT]\b)?")
_TOKEN = re.compile(f"([{_UNSPACED}]+)|{_WORD.pattern}")
_UNSPACED_LETTER = re.compile(f"[{_UNSPACED}]")


class Term(NamedTuple):
    stem: str
    word: str
    start: int
    end: int


class _Word(NamedTuple):
    stem: str
    stop_in: tuple[str, ...]
    content_in: tuple[str, ...]


_STOP_WORDS = {language: frozenset(lexicon.stop_words.split()) for language, lexicon in LEXICONS.items()}
_STOP_SUFFIXES = tuple(suffix for lexicon in LEXICONS.values() for suffix in lexicon.stop_suffixes.split())
_LOOKALIKES = {language: frozenset(map(fold, lexicon.lookalikes.split())) for language, lexicon in LEXICONS.items()}
_PERSONS = frozenset(word for one in LEXICONS.values() for word in f"{one.first_person} {one.second_person}".split())
_UNSETTLED = frozenset().union(*_LOOKALIKES.values()) - _STOP_WORDS[DEFAULT]
_ACCENTED_LOOKALIKES = frozenset(
    word for lexicon in LEXICONS.values() for word in lexicon.lookalikes.split() if not word.isascii()
)


def content_terms(text: str) -> list[Term]:
    """The words of `text` in order, less the stop words. Scripts without spaces give overlapping pairs."""
    terms: list[Term] = []
    language = None
    alone = _WORD.fullmatch(text.strip()) is not None
    for match in _TOKEN.finditer(text):
        if match.lastindex:
            terms.extend(_bigrams(match.group(), match.start()))
            continue
        word = _look_up(match.group()[:MAX_WORD])
        if word.stop_in:
            if not word.content_in:
                continue
            if language is None:
                language = _language_around(text)
            if not (_is_content(word, language) or alone):
                continue
        terms.append(Term(word.stem, match.group().lower(), *match.span()))
    return terms


def stems(text: str) -> list[str]:
    """The stems of `content_terms`. A turn asks for those of much the same memories and sentences as the last."""
    return list(_recent_stems(text)) if len(text) <= _REMEMBERED_CHARACTERS else _stems(text)


@lru_cache(maxsize=4000)
def _recent_stems(text: str) -> tuple[str, ...]:
    return tuple(_stems(text))


def _stems(text: str) -> list[str]:
    """Whole logs go through here, so the usual text skips the positions."""
    if text.isascii() or not _UNSPACED_LETTER.search(text):
        words = [_look_up(word[:MAX_WORD]) for word in _WORD.findall(text)]
        if len(words) > 1:
            doubtful = any(word.stop_in and word.content_in for word in words)
            language = _language_around(text) if doubtful else ""
            return [word.stem for word in words if not word.stop_in or _is_content(word, language)]
    return [term.stem for term in content_terms(text)]


def in_brief(text: str) -> str:
    """Its content words and its words for "I" and "you", as they were typed."""
    starts = {term.start for term in content_terms(text)}
    words = (word[0] for word in _TOKEN.finditer(text) if word.start() in starts or fold(word[0]) in _PERSONS)
    return " ".join(words) or text


def is_unspaced(word: str) -> bool:
    """Whether a term comes from a script without spaces, where a single character can be a word too."""
    return bool(_UNSPACED_LETTER.match(word))


def forget_words() -> None:
    """Empty the caches that hold words that people typed."""
    _look_up.cache_clear()
    _recent_stems.cache_clear()
    forget_texts()


@lru_cache(maxsize=40_000)
def _look_up(typed: str) -> _Word:
    folded = fold(typed)
    if folded.endswith(_STOP_SUFFIXES):
        return _Word(folded, tuple(LEXICONS), ())
    if typed.lower() in _ACCENTED_LOOKALIKES:
        return _Word(stem_of(folded), (), ())
    return _Word(
        stem_of(folded),
        tuple(language for language, words in _STOP_WORDS.items() if folded in words),
        tuple(language for language, words in _LOOKALIKES.items() if folded in words),
    )


def _language_around(text: str) -> str:
    """Empty if unclear. "Son" and "car" are what it has to settle, so they have no vote."""
    return guess_language(text, default="", ignoring=_UNSETTLED)


def _is_content(word: _Word, language: str) -> bool:
    """Settle a word that is a stop word in one language and a content word in another."""
    if language:
        return language in word.content_in
    return bool(word.content_in) and DEFAULT not in word.stop_in


def _bigrams(run: str, offset: int) -> Iterator[Term]:
    for index in range(max(1, len(run) - 1)):
        pair = run[index : index + 2]
        yield Term(unicodedata.normalize("NFKC", pair), pair, offset + index, offset + index + len(pair))
