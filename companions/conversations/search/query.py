"""What the words of a query ask for."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from companions.conversations.search.index import LogIndex, View
from companions.conversations.search.kinds import kinds_asked
from companions.conversations.search.stored_terms import FIRST_PERSON
from companions.language.lexicon import LEXICONS
from companions.language.terms import content_terms, fold, stems
from companions.language.words import DEFAULT

MAX_TERMS = 48
MAX_KEYWORDS = 3

_RECALL_STEMS = frozenset(stem for lexicon in LEXICONS.values() for stem in stems(lexicon.recall_words))
# With them, a query lies nearer to other questions than to its answer.
_QUESTION_MARKS = "¿?？ "
_YOU_SAID = re.compile(rf"\b(?:{'|'.join(lexicon.you_said for lexicon in LEXICONS.values())})\b")
_QUESTION = re.compile(rf"\W*(?:{'|'.join(w for x in LEXICONS.values() for w in x.question_words.split())})\b")
_ASKS_WHEN = re.compile(rf"(?:{'|'.join(lexicon.asks_when for lexicon in LEXICONS.values())})\b")


@dataclass(frozen=True, kw_only=True)
class Query:
    stems: tuple[str, ...]
    span: tuple[float, float] | None
    """The window, in seconds since 1970."""
    vector: np.ndarray | None
    speakers: tuple[np.ndarray, ...]
    """For each speaker that it names, in order, which lines of the view are theirs."""
    kinds: tuple[np.ndarray, ...]
    """For each kind of thing that it asks for, the keys of such things."""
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
    language: str = DEFAULT,
    nicknames: bool = True,
) -> Query:
    subject = subject_stems(words, has_window=span is not None)
    is_keywords = _is_keywords(words, subject)
    said_by = {stem: index.said_by(stem, view, nicknames=nicknames and not is_keywords) for stem in subject}
    names = {stem: lines for stem, lines in said_by.items() if lines is not None}
    only_speakers = len(names) == len(subject) > 0
    meaning = words
    if names and not only_speakers and not is_keywords:
        # People say "I", so a speaker's name points at who spoke, and misleads about what was said.
        subject = tuple(stem for stem in subject if stem not in names)
        meaning = _in_first_person(words, set(names), language)
    folded = fold(words)
    about_reply = bool(_YOU_SAID.search(folded))
    return Query(
        stems=subject,
        span=span,
        vector=encode(meaning.strip(_QUESTION_MARKS) or meaning) if encode and len(view) else None,
        speakers=tuple(names.values()),
        kinds=() if is_keywords else tuple(kinds_asked(subject, language)),
        only_speakers=only_speakers,
        is_keywords=is_keywords,
        about_self=not about_reply and bool(FIRST_PERSON.search(folded)),
        about_reply=about_reply,
        asks_when=bool(_ASKS_WHEN.search(folded)),
    )


def _is_keywords(words: str, subject: tuple[str, ...]) -> bool:
    if "?" in words or "？" in words or len(subject) > MAX_KEYWORDS or len(words.split()) > MAX_KEYWORDS + 1:
        return False
    return not _QUESTION.match(fold(words))


def _in_first_person(words: str, names: set[str], language: str) -> str:
    """A language whose verbs would have to change too gives no pronouns, and the names are only left out."""
    pronoun, possessive = LEXICONS[language].asked_as or ("", "")
    kept: list[str] = []
    position = 0
    for term in content_terms(words):
        if term.stem in names:
            owns = words.startswith(("'s", "’s"), term.end)
            kept += words[position : term.start], possessive if owns else pronoun
            position = term.end + 2 * owns
    return " ".join("".join([*kept, words[position:]]).split())
