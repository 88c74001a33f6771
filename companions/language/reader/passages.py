"""What the reader is shown: a few sentences of one line, after the last words that were said before them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

EARLIER_LINES = 3
LONGEST_PASSAGE = 56
"""In words, where a punctuation mark is a word too."""

_WORD = re.compile(r"[\w\u0300-\u036f]{1,40}|[^\s\ufe0f\u200d]|\n")
_SENTENCE_ENDS = frozenset(".!?…\n")
_EARLIER_WORDS = 24
# A longer passage mostly explains itself.
_SHORT_PASSAGE, _EARLIER_WORDS_IF_LONG = 20, 12
_CHARACTERS_A_WORD = 20
_FACT_WORDS = 24


class Turn(NamedTuple):
    """An earlier line, by the person or by someone else."""

    text: str
    own: bool


class Word(NamedTuple):
    source: str
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source[self.start : self.end]


# A word that stands for the start of a turn. A passage's first word is where the reader points to say "nowhere".
_OWN_TURN, _OTHERS_TURN, _NOWHERE = Word(">", 0, 1), Word("<", 0, 1), Word("", 0, 0)
_KNOWN = Word("=", 0, 1)


@dataclass(frozen=True)
class Passage:
    words: tuple[Word, ...]
    first: int
    """Where the words to be read begin. Those before only give them meaning."""

    @cached_property
    def texts(self) -> list[str]:
        return [word.text for word in self.words]

    def alone(self) -> "Passage":
        return Passage((_NOWHERE, _OWN_TURN, *self.words[self.first :]), 2)

    def around(self, first: int, last: int) -> "Passage":
        """Only the sentences of these two words and those between them are to be read."""
        ends = [n + 1 for n in range(self.first, len(self.words)) if self.texts[n] in _SENTENCE_ENDS]
        start = max((end for end in ends if end <= first), default=self.first)
        end = min((end for end in ends if end > last), default=len(self.words))
        return _passage(self.words[1:start], self.words[start:end])

    def beside(self, fact: str) -> "Passage":
        """With a known fact in front, for the reader to say what the passage does to it."""
        earlier = _last(list(self.words[1 : self.first]), _EARLIER_WORDS_IF_LONG)
        shown = (_NOWHERE, _KNOWN, *_words(fact)[:_FACT_WORDS], _KNOWN, *earlier)
        return Passage((*shown, *self.words[self.first :]), len(shown))

    def word_before(self, position: int) -> str:
        """An apostrophe belongs to the word before it, as in "l'"."""
        return self.typed(position - 1 - (self.texts[position - 1] in ("'", "’")), position - 1)

    def typed(self, first: int, last: int) -> str:
        """The text from one word to another, or "" if they are not of one line."""
        start, end = self.words[first], self.words[last]
        return start.source[start.start : end.end] if start.source is end.source else ""


def passages(text: str, before: Sequence[Turn] = ()) -> Iterator[Passage]:
    earlier: list[Word] = []
    for turn in before[-EARLIER_LINES:]:
        tail = _words(turn.text, max(0, len(turn.text) - _EARLIER_WORDS * _CHARACTERS_A_WORD))
        earlier += [_OWN_TURN if turn.own else _OTHERS_TURN, *tail]
    earlier.append(_OWN_TURN)
    words, start = _words(text), 0
    while start < len(words):
        own = words[start : _passage_end(words, start)]
        yield (passage := _passage(earlier, own))
        earlier = list(passage.words[1:])
        start += len(own)


def _passage(earlier: Sequence[Word], own: Sequence[Word]) -> Passage:
    shown = _last(list(earlier), _EARLIER_WORDS if len(own) <= _SHORT_PASSAGE else _EARLIER_WORDS_IF_LONG)
    return Passage((_NOWHERE, *shown, *own), 1 + len(shown))


def _words(text: str, start: int = 0) -> list[Word]:
    return [Word(text, *match.span()) for match in _WORD.finditer(text, start)]


def _last(words: list[Word], count: int) -> list[Word]:
    """The last words, after the mark of whoever was speaking where they begin."""
    cut, kept = words[:-count], words[-count:]
    marks = [word for word in cut if word is _OWN_TURN or word is _OTHERS_TURN]
    return kept if kept[0] is _OWN_TURN or kept[0] is _OTHERS_TURN else marks[-1:] + kept


def _passage_end(words: list[Word], start: int) -> int:
    limit = start + LONGEST_PASSAGE
    if len(words) <= limit:
        return len(words)
    for marks in (_SENTENCE_ENDS, ","):
        for end in range(limit, start + LONGEST_PASSAGE // 4, -1):
            if words[end - 1].text in marks:
                return end
    return limit
