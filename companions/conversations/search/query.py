"""What the words of a query ask for."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from companions.conversations.search.index import LogIndex, View
from companions.language.lexicon import LEXICONS
from companions.language.terms import content_terms, fold, stems

MAX_TERMS = 48
MAX_KEYWORDS = 3

_RECALL_STEMS = frozenset(stem for lexicon in LEXICONS.values() for stem in stems(lexicon.recall_words))
_FIRST_PERSON = re.compile(rf"\b(?:{'|'.join(w for x in LEXICONS.values() for w in x.first_person.split())})\b")
_YOU_SAID = re.compile(rf"\b(?:{'|'.join(lexicon.you_said for lexicon in LEXICONS.values())})\b")
_QUESTION = re.compile(rf"\W*(?:{'|'.join(w for x in LEXICONS.values() for w in x.question_words.split())})\b")
_ASKS_WHEN = re.compile(rf"(?:{'|'.join(lexicon.asks_when for lexicon in LEXICONS.values())})\b")


@dataclass(frozen=True, kw_only=True)
class Query:
    stems: tuple[str, ...]
    span: tuple[float, float] | None
    """The window, in seconds since 1970."""
    vector: np.ndarray | None
    speakers: tuple[int, ...]
    """The speakers that it names, by their numbers in the index."""
    only_speakers: bool
    is_keywords: bool
    """A few words to look up, rather than a sentence that an answer might share no word with."""
    about_self: bool
    about_reply: bool
    asks_when: bool


def subject_stems(words: str, *, has_window: bool) -> tuple[str, ...]:
    """The stems to look for. "What did we talk about yesterday?" has none, while "talk" alone has one."""
    every = dict.fromkeys(stems(words))
    subject = [stem for stem in every if stem not in _RECALL_STEMS]
    return tuple(subject if subject or has_window else every)[:MAX_TERMS]


def read_query(
    words: str,
    index: LogIndex,
    view: View,
    *,
    span: tuple[float, float] | None = None,
    encode: Callable[[str], np.ndarray] | None = None,
) -> Query:
    subject = subject_stems(words, has_window=span is not None)
    names = {stem: speakers for stem in subject if (speakers := index.speakers_named(stem, view))}
    only_speakers = len(names) == len(subject) > 0
    is_keywords = _is_keywords(words, subject)
    meaning = words
    if names and not only_speakers and not is_keywords:
        # People say "I", so a speaker's name points at who spoke, and misleads about what was said.
        subject = tuple(stem for stem in subject if stem not in names)
        meaning = _without(words, set(names))
    folded = fold(words)
    about_reply = bool(_YOU_SAID.search(folded))
    return Query(
        stems=subject,
        span=span,
        vector=encode(meaning) if encode and len(view) else None,
        speakers=tuple(number for speakers in names.values() for number in speakers),
        only_speakers=only_speakers,
        is_keywords=is_keywords,
        about_self=not about_reply and bool(_FIRST_PERSON.search(folded)),
        about_reply=about_reply,
        asks_when=bool(_ASKS_WHEN.search(folded)),
    )


def _is_keywords(words: str, subject: tuple[str, ...]) -> bool:
    if "?" in words or "？" in words or len(subject) > MAX_KEYWORDS or len(words.split()) > MAX_KEYWORDS + 1:
        return False
    return not _QUESTION.match(fold(words))


def _without(words: str, unwanted: set[str]) -> str:
    kept, position = [], 0
    for term in content_terms(words):
        if term.stem in unwanted:
            kept.append(words[position : term.start])
            position = term.end + 2 * words.startswith(("'s", "’s"), term.end)
    return " ".join("".join([*kept, words[position:]]).split())
