"""A text as the rules see it: plain words, each of which remembers where it was typed."""

import re
from bisect import bisect_left
from functools import cache, cached_property
from itertools import accumulate
from typing import NamedTuple

from companions.language.concepts import kind_of
from companions.language.facts.language import Language, languages
from companions.language.guessing import guess_language
from companions.language.terms import fold

# Brackets, dashes and emoji part clauses as commas do.
_PAUSE = r"[,()—–\u2600-\u27bf\U0001f300-\U0001faff]|-{1,2}(?= )(?! (?:and|or) )"
_TOKEN = re.compile(
    r"\d{1,3}(?:[,.]\d{3}){1,4}(?!\d)|\d{1,20}(?:[.,:]\d{1,4})?|(?:[^\W\d_]|[\u0300-\u036f]){1,40}(?:\+\+|#)?|[:&]"
    rf"|(?P<pause>(?:{_PAUSE})+)"
)
_LONGEST_PHRASE = 4
_BORROWED_KINDS = ("place", "nation")


class Word(NamedTuple):
    plain: str
    start: int
    end: int


class Key(NamedTuple):
    """A content word or a known phrase, and its span in `Wording.plain`."""

    key: str
    start: int
    end: int
    is_name: bool


class Wording:
    def __init__(self, text: str, language: Language | None = None) -> None:
        typed = [Word("," if match["pause"] else _plain(match[0]), *match.span()) for match in _TOKEN.finditer(text)]
        self.text = text
        self.language = language or languages()[guess_language(text)]
        self.words = _respell([word for word in typed if word.plain], self.language)
        self.plain = " ".join(word.plain for word in self.words)
        self.offsets = list(accumulate((len(word.plain) + 1 for word in self.words), initial=0))

    def search(self, pattern: str, start: int = 0, end: int | None = None) -> re.Match[str] | None:
        return self.language.patterns[pattern].search(self.plain, start, len(self.plain) if end is None else end)

    def match(self, pattern: str, start: int = 0) -> re.Match[str] | None:
        return self.language.patterns[pattern].match(self.plain, start)

    def index(self, position: int) -> int:
        """The number of the first word that starts at or after a position in `plain`."""
        return bisect_left(self.offsets, position)

    def spelt(self, key: Key) -> str:
        """A key's own words. A name is not translated: a dog called Olive is not one called Aceituna."""
        return self.plain[key.start : key.end]

    @cached_property
    def keys(self) -> list[Key]:
        keys, index = [], 0
        while index < len(self.words):
            key, length = self._concept_at(index)
            word = self.words[index].plain
            is_name = index > 0 and self._is_capitalised(index)
            if not key and word not in ",:" and (word not in self.language.fillers or (is_name and len(word) > 2)):
                key = word
            if key:
                keys.append(Key(key, self.offsets[index], self.offsets[index + length] - 1, is_name))
            index += length
        return keys

    def _is_capitalised(self, index: int) -> bool:
        word = self.words[index]
        if index and self.words[index - 1].start == word.start:
            return False  # the second half of "I've"
        return any(map(str.isupper, self.text[word.start : word.start + 2])) and not self.text.isupper()

    def _concept_at(self, index: int) -> tuple[str, int]:
        word = self.words[index].plain
        if word in self.language.phrase_starts:
            for length in range(min(_LONGEST_PHRASE, len(self.words) - index), 1, -1):
                if key := self.language.concepts.get(" ".join(w.plain for w in self.words[index : index + length])):
                    return key, length
        if word in self.language.fillers:
            return "", 1
        return self.language.concepts.get(word) or _borrowed().get(word, ""), 1


def _plain(token: str) -> str:
    if token[0].isdigit():
        return re.sub(r"[,.](?=\d{3})", "", token)
    return fold(token).replace(" ", "")


def _respell(typed: list[Word], language: Language) -> list[Word]:
    words: list[Word] = []
    index = 0
    while index < len(typed):
        word = typed[index]
        index += 1
        if index < len(typed) and (pair := language.spellings.get(f"{word.plain} {typed[index].plain}")):
            words.extend(Word(part, word.start, typed[index].end) for part in pair.split())
            index += 1
        elif (number := language.concepts.get(word.plain, "")).isdigit():
            _add_number(words, language, Word(number, word.start, word.end))
        elif word.plain in language.units and _tens_back(words, language):
            _add_number(words, language, Word(str(language.units[word.plain]), word.start, word.end))
        else:
            words.extend(
                Word(part, word.start, word.end) for part in language.spellings.get(word.plain, word.plain).split()
            )
    return words


def _add_number(words: list[Word], language: Language, number: Word) -> None:
    """Add a number that was spelt out, joining "thirty four" and "treinta y cuatro" into one."""
    if (back := _tens_back(words, language)) and int(number.plain) < 20:
        tens = words[-back]
        words[-back:] = [Word(str(int(tens.plain) + int(number.plain)), tens.start, number.end)]
    else:
        words.append(number)


def _tens_back(words: list[Word], language: Language) -> int:
    """How many words ago a spelt-out multiple of ten began, or 0."""
    back = 2 if len(words) > 1 and words[-1].plain == language.joins_numbers else 1
    spelt = words and re.fullmatch("[1-9]0", words[-back].plain) and words[-back].end - words[-back].start > 2
    return back if spelt else 0


@cache
def _borrowed() -> dict[str, str]:
    """Place names are often left in another language: "I live in Lisboa"."""
    return {
        word: key
        for language in languages().values()
        for word, key in language.concepts.items()
        if kind_of(key) in _BORROWED_KINDS and len(word) > 5
    }
