"""Tells which language a text is in. A clause is too short for stop words to tell, so every known word has a vote."""

import re
from collections import defaultdict
from collections.abc import Mapping
from functools import cache, lru_cache

from companions.language.characters import fold
from companions.language.concepts import phrases
from companions.language.lexicon import LEXICONS
from companions.language.words import CODES, DEFAULT, tables

_SAMPLE = 400
_WORD = re.compile(r"[^\W\d_]+")
# Votes. A word that several languages know is shared out among them.
_STOP_WORD, _KNOWN_WORD, _TYPICAL_ENDING = 1.5, 1.0, 0.4
_OWN_LETTER, _SHARED_LETTER = 1.0, 0.3
_SHARE_OF_NAME = 0.4
_MOST_FROM_AROUND = 2.0
_CLEAR_LEAD = 0.5

_ENDINGS = {code: tuple(lexicon.typical_endings.split()) for code, lexicon in LEXICONS.items()}


def guess_language(
    text: str, default: str = DEFAULT, *, around: str = "", ignoring: frozenset[str] = frozenset()
) -> str:
    """The code of the likeliest language, or `default` when nothing tells them apart. What is `around` counts less.

    With an empty default the answer is empty unless one language has a clear lead.
    """
    votes = _tally(text[:_SAMPLE], ignoring)
    if around:
        far = _tally(around[-_SAMPLE:], ignoring)
        weight = _MOST_FROM_AROUND / max(sum(far.values()), _MOST_FROM_AROUND)
        votes = {code: votes[code] + weight * far[code] for code in CODES}
    best, second = sorted(CODES, key=lambda code: (-votes[code], code != default))[:2]
    is_told = votes[best] > 0 if default else votes[best] - votes[second] >= _CLEAR_LEAD
    return best if is_told else default


def forget_texts() -> None:
    _tally.cache_clear()


@lru_cache(maxsize=256)
def _tally(text: str, ignoring: frozenset[str]) -> Mapping[str, float]:
    """Each claim of a line asks about the same words around it."""
    totals = dict.fromkeys(CODES, 0.0)
    known = _votes()
    for match in _WORD.finditer(text):
        plain = fold(match[0])
        if plain in ignoring:
            continue
        votes = known.get(plain) or {code: _TYPICAL_ENDING for code in CODES if plain.endswith(_ENDINGS[code])}
        may_be_name = match.start() and match[0].istitle() and len(plain) > 1
        for code, vote in votes.items():
            totals[code] += vote * _SHARE_OF_NAME if may_be_name else vote
    if not text.isascii():
        for code, lexicon in LEXICONS.items():
            totals[code] += _OWN_LETTER * any(letter in text for letter in lexicon.letters)
            totals[code] += _SHARED_LETTER * any(letter in text for letter in lexicon.shared_letters)
    return totals


@cache
def _votes() -> dict[str, dict[str, float]]:
    votes: dict[str, dict[str, float]] = defaultdict(dict)
    for code, lexicon in LEXICONS.items():
        facts = tables("facts")[code]
        sentences = re.sub(r"{\w*}", "", fold(" ".join(map(str, facts.get("sentences", {}).values()))))
        known = re.findall("[a-z]{3,}", " ".join([*phrases(code), *facts.get("spellings", ()), sentences]))
        for word in [*known, *facts.get("claim_words", "").split(), *facts.get("common", "").split()]:
            votes[word][code] = _KNOWN_WORD
        for word in [*facts.get("fillers", "").split(), *lexicon.stop_words.split()]:
            votes[word][code] = _STOP_WORD
    return {word: {code: vote / len(voters) for code, vote in voters.items()} for word, voters in votes.items()}
