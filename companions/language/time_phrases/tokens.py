"""Text as tokens, and what each token can be in one language."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..characters import fold
from .periods import Certainty
from .vocabulary import Vocabulary

# Commas, dashes, slashes, apostrophes and an abbreviation's dot are mere gaps; other marks end a phrase.
_TOKEN = re.compile(r"[0-9]+|(?:[^\W\d_]|[\u0300-\u036f])+|(?<=\w{5})\.(?! ?[0-9])|\.(?= [A-Z])|[^\s,.'’`/\-–—~°]|\n")
_NUMERIC_DATE = re.compile(
    r"([0-9]{1,4}) ?([/.-]) ?([0-9]{1,4})(?: ?\2 ?([0-9]{1,4})(?:T[0-9:.]{5,15}Z?)?)?(?![^\W_]|\2[0-9])"
)
_CLOCK = re.compile(r"([01]?[0-9]|2[0-4])(?::|h| h |\.(?=[0-9]{2} ?[ap]\.?m))([0-5][0-9])(?::[0-5][0-9])?(?![0-9])")
# What makes digits part of an amount, a version, a code or a longer number.
_JOINED_BEFORE = re.compile(r"(?:[$€£#@_=+]|[0-9][.:/]|[$€£] |\b[vV]|[^\W\d]{2})\Z")
_JOINED_AFTER = re.compile(r"[.:/][0-9]|,[0-9]{3}(?![0-9])| ?[%$€£]|_")
_DECIMAL = re.compile(r"[0-9]{1,3}[.,][0-9]{1,2}(?![0-9.])|[0-9]{1,3}(?:[,. ]000){1,4}(?![0-9])")
_DASH = re.compile(r"[-–—~]")
_HUGE = 10**15
_LONGEST_NUMBER = 8


class Token(NamedTuple):
    word: str
    start: int
    end: int


class Named(NamedTuple):
    """A month, weekday or holiday."""

    value: str
    certainty: Certainty


@dataclass(frozen=True, slots=True)
class Numeral:
    value: int
    digits: str = ""


Readings = list[tuple[int, Any]]


def tokenize(text: str) -> list[Token]:
    return [Token(fold(match[0]), *match.span()) for match in _TOKEN.finditer(text)]


class Lattice:
    """The terminal symbols that start at each token: tag -> [(index after it, value)]. Worked out on demand."""

    def __init__(self, text: str, tokens: list[Token], vocabulary: Vocabulary) -> None:
        self.text, self.tokens, self.vocabulary = text, tokens, vocabulary
        self._words: dict[int, dict[str, Readings]] = {}
        self._symbols: dict[int, dict[str, Readings]] = {}

    def words(self, index: int) -> dict[str, Readings]:
        """Only what the vocabulary lists."""
        if index not in self._words:
            found = self._words[index] = {}
            word = self.tokens[index].word if 0 <= index < len(self.tokens) else ""
            for entry in self.vocabulary.entries.get(word, ()):
                end = index + len(entry.words)
                if end == index + 1 or entry.words == tuple(token.word for token in self.tokens[index:end]):
                    named = entry.tag in ("month", "weekday", "holiday")
                    value = Named(entry.value, Certainty(Certainty.SURE - entry.doubt)) if named else entry.value
                    found.setdefault(entry.tag, []).append((end, value))
        return self._words[index]

    def follows(self, tag: str, index: int) -> bool:
        """Whether an expression with this tag ends just before the token."""
        return any(end == index for start in range(index - 4, index) for end, _ in self.words(start).get(tag, ()))

    def ends_clause(self, index: int) -> bool:
        if index >= len(self.tokens) or not self.tokens[index].word.isalnum() or "stop" in self.words(index):
            return True
        return any(mark in self._gap(index) for mark in ",.")

    def symbols(self, index: int) -> dict[str, Readings]:
        if index not in self._symbols:
            found: dict[str, Readings] = defaultdict(list)
            if self.ends_clause(index):
                found["end"].append((index, ""))
            if index < len(self.tokens) and not self._in_idiom(index):
                for tag, readings in self.words(index).items():
                    if tag not in ("number", "ordinal"):
                        found[tag] += readings
                if "weekend" in found:
                    # "Fin de semana" is not the end of the week.
                    found.pop("portion", None)
                if _DASH.search(self._gap(index)) and not self._in_number(index):
                    found["dash"].append((index, ""))
                word = self.tokens[index].word
                numbers = self._digits(index) if word.isascii() and word.isdigit() else self._spelled(index)
                for tag, end, value in numbers:
                    found[tag].append((end, value))
            self._symbols[index] = dict(found)
        return self._symbols[index]

    def _gap(self, index: int) -> str:
        return self.text[self.tokens[index - 1].end : self.tokens[index].start] if index else ""

    def _in_idiom(self, index: int) -> bool:
        return any(end > index for at in range(index - 3, index + 1) for end, _ in self.words(at).get("idiom", ()))

    def _in_number(self, index: int) -> bool:
        """The dash of "twenty-first" is not a range."""
        return self._gap(index) == "-" and any(end > index for _, end, _ in self._spelled(index - 1))

    def _after(self, index: int, position: int) -> int:
        while index < len(self.tokens) and self.tokens[index].start < position:
            index += 1
        return index

    def _digits(self, index: int) -> Iterator[tuple[str, int, Any]]:
        digits, start, end = self.tokens[index]
        before = self.text[max(0, start - 2) : start]
        # Beside a month's name a slash is only a separator: Sep/23/2020.
        slashed = any("month" in self.words(index + step) for step in (-2, -1, 1, 2))
        separated = "month" in self.words(index - 1) or (slashed and before.endswith("/"))
        if _JOINED_BEFORE.search(before) and not separated:
            return
        if (date := _NUMERIC_DATE.match(self.text, start)) and not (date[2] == "-" and re.fullmatch("[0-9]-", before)):
            yield "numeric", self._after(index, date.end()), (date[1], date[2], date[3], date[4])
        if clock := _CLOCK.match(self.text, start):
            yield "digital", self._after(index, clock.end()), (clock[1], int(clock[2]))
        if decimal := _DECIMAL.match(self.text, start):
            plain = re.sub("[,. ]", "", decimal[0]) if decimal[0].endswith("000") else decimal[0].replace(",", ".")
            yield "decimal", self._after(index, decimal.end()), float(plain)
        joined = _JOINED_AFTER.match(self.text, end) and not (slashed and self.text[end] == "/")
        if joined or "measure" in self.words(index + 1):
            return
        value = int(digits) if len(digits) < 16 else _HUGE
        glued = index + 1 < len(self.tokens) and self.tokens[index + 1].start == end
        if glued and "suffix" in self.words(index + 1):
            yield "ordinal", index + 2, value
            yield "numberedordinal", index + 2, value
        elif not glued or not self.tokens[index + 1].word.isalpha() or self.words(index + 1):
            yield "number", index + 1, Numeral(value, digits)
            if self.text[end : end + 1] == "°":
                yield "ordinal", index + 1, value
            if before.endswith(("'", "’")) and len(digits) == 2:
                yield "shortyear", index + 1, value

    def _spelled(self, index: int, total: int = 0, room: int = _HUGE, depth: int = 0) -> Iterator[tuple[str, int, Any]]:
        """Numbers in words. `room` is what may still be added: under ten after "twenty"."""
        words = self.words(index)
        if depth > _LONGEST_NUMBER:
            return
        for end, value in words.get("ordinal", ()):
            if int(value) < room:
                yield "ordinal", end, total + int(value)
                if not total and int(value) % 10 == 0:
                    yield from (found for found in self._spelled(end, int(value), 10, 1) if found[0] == "ordinal")
        for end, spelled in words.get("number", ()):
            value = int(spelled)
            if total and value in (100, 1000, 10**6, 10**9) and total % 1000 < value and total % 1000:
                grown = total - total % 1000 + total % 1000 * value
            elif value < room:
                grown = total + value
            else:
                continue
            yield "number", end, Numeral(grown)
            # French counts on to nineteen after sixty and eighty.
            left = 20 if value in (60, 80) else 1000 if value >= 1000 else 100 if value >= 100 else 10 * (value >= 20)
            yield from self._spelled(end, grown, left, depth + 1)
            if left and "and" in self.words(end):
                yield from self._spelled(end + 1, grown, left, depth + 1)
