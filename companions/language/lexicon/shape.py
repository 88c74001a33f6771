"""The tables that a language fills in. Each is a string of words separated by white space."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Lexicon:
    stop_words: str
    """Words that say nothing about a subject."""

    lookalikes: str
    """Content words of this language that are stop words in another. Written as typed, with their accents."""

    irregular: str
    """`base:form,form` groups that no ending explains."""

    recall_words: str
    """Words with which a query points at the conversation itself, rather than at its subject."""

    question_words: str
    """Words that open a question, typed with or without its mark."""

    first_person: str
    """Words by which a query is about the one who asks."""

    you_said: str
    """A pattern for a query about what the companion said."""

    asks_when: str
    """A pattern for a query that wants a date or a length of time."""

    endings: str = ""
    """Inflections, as they are left by the English stemmer (which has taken any final -s or -e)."""

    short_roots: str = ""
    """Roots of under four letters that may still lose an ending."""

    whole_words: str = ""
    """Words that would meet an unrelated word if they lost what looks like an ending."""

    letters: str = ""
    """Characters that give the language away."""
