"""Recognises sentences anywhere in a text, also with a typo mended, from 18 bytes each and none of their words.

A fingerprint is a sentence's number of letters, and two words of 64 bits. Each letter flips one bit of the first,
and each pair of neighbouring letters one bit of the second; a secret chooses the bits. Case, accents, spaces and
punctuation play no part. A typo therefore flips few bits, and the fingerprint of any run of words is the difference
between two running totals, so all the runs of a text can be tried.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from companions.language.characters import fold
from companions.language.terms import stems

FINGERPRINT = np.dtype([("size", ">u2"), ("letters", ">u8"), ("pairs", ">u8")])
# A longer sentence is cut into even pieces. A match may be wider, since a mended typo can split a word.
MOST_WORDS = 20
WIDEST_MATCH = MOST_WORDS + 2
# Less than this turns up by chance, so it counts only where it is set apart from the text around it.
FEW_WORDS, FEW_LETTERS = 3, 8
# One typo is forgiven from the first of these many letters, and two from the second.
TYPOS_FROM = (6, 24)
# The most that one typo flips: a wrong letter 2 of the letters' and 4 of the pairs', a swap 6 of the pairs'.
TYPO_BITS = 6
# Looking for typos compares every pair, so it is done for this many of the latest fingerprints.
FORGIVING = 5000

# Scripts without spaces are read a character at a time. JSON's and HTML's escapes may stand in a quotation.
_HAN = "\u0e01-\u0eff\u3041-\u30ff\u3400-\u9fff"
_TOKEN = re.compile(rf"\\[nrt]|&#?\w{{2,6}};|([{_HAN}]|(?:[^\W_{_HAN}]++|[\u0300-\u036f]|\\u[0-9a-fA-F]{{4}})++)")
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})")
_NOT_LETTER = re.compile(r"[\W_]+")
_DIGIT = re.compile(r"\d")
_SENTENCE_END = re.compile(r"(?<=[.!?…])\s+|(?<=[。！？])|\n")
_JOINS_WORDS = re.compile(r"[ \xa0]*|['’-]")
_OPENS = re.compile(r"""(?:\n|\\n|: |["`>“«\]]|&quot;|(?<!\w)')[ \t¿¡*(-]*\Z""")
_CLOSES = re.compile(r"""[ \t.!?…*)。！？]*(?:\Z|\r?\n|\\?["`<”»]|\\n|&quot;|'(?!\w))""")
_AS_LETTERS = bytes(ord("a") + n % 26 for n in range(256))
_ALPHABET = 64

Span = tuple[int, int]


def is_set_apart(text: str, span: Span) -> bool:
    """Whether that part of the text has its lines to itself, follows a speaker's name, or is in quotes or tags."""
    start, end = span
    before = text[max(start - 12, 0) : start]
    return bool(_OPENS.search(before if start > 12 else f"\n{before}") and _CLOSES.match(text, end))


def fingerprints_of(lines: Iterable[str], secret: str) -> np.ndarray:
    pieces = [piece for line in lines for piece in _pieces(line, secret)]
    bounds = np.arange(len(pieces) + 1)
    return _Totals(pieces, secret).between(bounds[:-1], bounds[1:])


class Recogniser:
    """Finds the sentences that these fingerprints were made from, oldest first, with this secret."""

    def __init__(self, fingerprints: np.ndarray, secret: str) -> None:
        self._secret = secret
        self._keys = np.unique(_keys(fingerprints))
        latest = fingerprints[-FORGIVING:]
        latest = latest[latest["size"] >= TYPOS_FROM[0]]
        self._by_size = latest[np.argsort(latest["size"])]
        self.bytes = self._keys.nbytes + self._by_size.nbytes

    def find(self, text: str, *, but_not: Sequence[str] = ()) -> list[Span]:
        """Where they stand in the text; spans may overlap. The sentences of the lines in `but_not` are spared."""
        tokens = [match for match in _TOKEN.finditer(text) if match.lastindex] if len(self._keys) else []
        if not tokens:
            return []
        totals = _Totals([_letters(token[0], self._secret) for token in tokens], self._secret)
        exact = self._exact(totals)
        # A typo is looked for only in a run that starts or ends at punctuation, or at another match.
        joined = (_JOINS_WORDS.fullmatch(text, one.end(), other.start()) for one, other in pairwise(tokens))
        breaks = np.array([True, *(not one for one in joined), True])
        breaks[[edge for run in exact for edge in run]] = True

        def span(first: int, last: int) -> Span:
            return tokens[first].start(), tokens[last - 1].end()

        found = []
        for first, last in [*exact, *_outside(self._mended(totals, breaks), exact, len(tokens))]:
            few = last - first < FEW_WORDS or totals.edges[last] - totals.edges[first] < FEW_LETTERS
            if not few or is_set_apart(text, span(first, last)):
                found.append((first, last))
        if found and but_not:
            spared = Recogniser(fingerprints_of(but_not, self._secret), self._secret)
            found = _outside(found, spared._exact(totals), len(tokens))
        return sorted(span(first, last) for first, last in found)

    def _exact(self, totals: "_Totals") -> list[Span]:
        """Runs of words, each as the number of its first word and of the one after its last."""
        runs: list[Span] = []
        for first, last in totals.runs() if len(self._keys) else ():
            keys = _keys(totals.between(first, last))
            known = self._keys[np.searchsorted(self._keys, keys) % len(self._keys)] == keys
            runs += zip(first[known].tolist(), last[known].tolist(), strict=True)
        return runs

    def _mended(self, totals: "_Totals", breaks: np.ndarray) -> list[Span]:
        """Of overlapping runs that are near one fingerprint, the nearest, and a whole clause before a part of one."""
        clauses = [run[:, breaks[run[0]] | breaks[run[1]]] for run in map(np.stack, totals.runs())]
        first, last = np.concatenate(clauses, axis=1)
        runs: list[Span] = []
        taken: set[tuple[int, int]] = set()
        partial = ~(breaks[first] & breaks[last])
        near = sorted(self._near(totals.between(first, last)), key=lambda one: (one[0] + 4 * partial[one[1]], one[1]))
        for distance, row, fingerprint in near:
            words = {(fingerprint, word) for word in range(first[row], last[row])}
            # Parts of clauses are many, and with two typos some would match by chance.
            if taken.isdisjoint(words) and not (partial[row] and distance > TYPO_BITS):
                taken |= words
                runs.append((int(first[row]), int(last[row])))
        return runs

    def _near(self, runs: np.ndarray) -> Iterator[tuple[int, int, int]]:
        """A typo changes the size by 1 at most, and flips no more than 2 bits of the letters."""
        known = self._by_size
        sizes, letters, pairs = (runs[name].astype(np.uint64) for name in ("size", "letters", "pairs"))
        for size in np.unique(known["size"]).tolist():
            typos = sum(size >= least for least in TYPOS_FROM)
            start, end = np.searchsorted(known["size"], [size, size + 1])
            candidates = np.flatnonzero((sizes >= size - typos) & (sizes <= size + typos))
            for some in np.array_split(candidates, 1 + len(candidates) * (end - start) // 2**20):
                flipped = np.bitwise_count(letters[some, None] ^ known["letters"][start:end])
                rows, columns = np.nonzero(flipped <= 2 * typos)
                apart = flipped[rows, columns] + np.bitwise_count(pairs[some[rows]] ^ known["pairs"][start + columns])
                near = np.stack([apart, some[rows], start + columns], axis=1)
                yield from map(tuple, near[apart <= TYPO_BITS * typos].tolist())


def _outside(runs: Sequence[Span], others: Sequence[Span], count: int) -> list[Span]:
    """The runs that the others do not cover. A single word that sticks out does not count."""
    held = np.zeros(count, bool)
    for first, last in others:
        held[first:last] = True
    return [(first, last) for first, last in runs if (~held[first:last]).sum() >= min(2, last - first)]


class _Totals:
    """Running totals over the letters of some words."""

    def __init__(self, words: Sequence[str], secret: str) -> None:
        self.edges = np.cumsum([0, *map(len, words)])
        points = np.frombuffer("".join(words).encode("utf-32-le"), np.uint32)
        letter_bits, pair_bits = _bits(secret)
        # Any 64 letters in a row of Unicode, such as a to z, get a bit each.
        letters = points % _ALPHABET
        pairs = (points[:-1] * np.uint32(257) + points[1:]) % len(pair_bits)
        self._letters, self._pairs = (
            np.bitwise_xor.accumulate(np.concatenate([np.zeros(1, np.uint64), np.uint64(1) << bits]))
            for bits in (letter_bits[letters], pair_bits[pairs])
        )

    def runs(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each width, where every run of that many words starts and ends."""
        for width in range(1, min(WIDEST_MATCH + 1, len(self.edges))):
            first = np.arange(len(self.edges) - width)
            yield first, first + width

    def between(self, first: np.ndarray, last: np.ndarray) -> np.ndarray:
        start, end = self.edges[first], self.edges[last]
        found = np.empty(len(start), FINGERPRINT)
        found["size"] = np.minimum(end - start, 2**16 - 1)
        found["letters"] = self._letters[end] ^ self._letters[start]
        found["pairs"] = self._pairs[end - 1] ^ self._pairs[start]
        return found


@lru_cache(maxsize=64)
def _bits(secret: str) -> tuple[np.ndarray, np.ndarray]:
    stream = hashlib.shake_256(f"fingerprints:{secret}".encode()).digest(4 * _ALPHABET + 2**15)
    order = np.argsort(np.frombuffer(stream, "<u4", _ALPHABET), kind="stable")
    return order.astype(np.uint8), np.frombuffer(stream, np.uint8, offset=4 * _ALPHABET) % 64


def _keys(fingerprints: np.ndarray) -> np.ndarray:
    size, letters, pairs = (fingerprints[name].astype(np.uint64) for name in ("size", "letters", "pairs"))
    keys: np.ndarray = (letters * np.uint64(0x9E3779B97F4A7C15) + size) * np.uint64(0xBF58476D1CE4E5B9) + pairs
    return keys ^ (letters >> np.uint64(29))


def _letters(word: str, secret: str) -> str:
    """A word with a digit is hashed first: another number is no typo, and a password's pairs would spell it out."""
    if word.isascii() and word.isalpha():
        return word.lower()
    plain = _NOT_LETTER.sub("", fold(_ESCAPE.sub(lambda match: chr(int(match[1], 16)), word))) or "_"
    if not _DIGIT.search(plain):
        return plain
    return hashlib.shake_256(f"{secret}:{plain}".encode()).digest(8).translate(_AS_LETTERS).decode()


def _pieces(line: str, secret: str) -> Iterator[str]:
    """The letters of each sentence. One that anyone might say ("How are you?") counts only with its neighbour."""
    slight: list[str] = []
    previous: list[str] = []
    for sentence in _SENTENCE_END.split(line):
        words = [_letters(word, secret) for word in _TOKEN.findall(sentence) if word]
        enough = len(words) >= FEW_WORDS and sum(map(len, words)) >= FEW_LETTERS
        if len(words) >= 2 * FEW_WORDS or (enough and stems(sentence)):
            yield from _cut(words)
            if slight:
                yield from _cut([*slight, *words])
            slight, previous = [], words
        else:
            slight += words
    if slight and (previous or len(slight) >= 2 * FEW_WORDS or stems(line)):
        yield from _cut([*previous, *slight])


def _cut(words: Sequence[str]) -> Iterator[str]:
    pieces = -(-len(words) // MOST_WORDS)
    for n in range(pieces):
        yield "".join(words[n * len(words) // pieces : (n + 1) * len(words) // pieces])
