"""What each language says of itself in its lexicon.toml. A list is words without accents, parted by white space."""

from dataclasses import dataclass, field

from companions.language.words import tables

NEVER = "(?!)"
"""The pattern of a language that has not given one."""


@dataclass(frozen=True, kw_only=True)
class Lexicon:
    name: str
    """In English, for prompts."""

    own_name: str

    stop_words: str
    """Words that say nothing about a subject."""

    stop_suffixes: str = ""
    """Any word that ends in one of these is a stop word."""

    lookalikes: str = ""
    """Content words of this language that are stop words in another. Written as typed, with their accents."""

    irregular: str = ""
    """`base:form,form` groups that no ending explains."""

    recall_words: str = ""
    """Words with which a query points at the conversation itself, rather than at its subject."""

    question_words: str = ""
    """Words that open a question, typed with or without its mark."""

    first_person: str = ""
    """Words by which a query is about the one who asks."""

    second_person: str = ""

    asked_as: list[str] = field(default_factory=list)
    """What stands for a name, and for its possessive, so that a question about someone reads like their own words."""

    greetings: str = ""
    """Words after which a name is that of the one spoken to."""

    kinds: dict[str, str] = field(default_factory=dict)
    """For a section of concepts.txt, the words with which a query asks for anything in it."""

    leads: dict[str, int] = field(default_factory=dict)
    """The subjects that the reader may put before a clause that lacks one, each with its place in the reader's weights.
    A new one takes the next number that no language has."""

    you_said: str = NEVER
    """A pattern for a query about what the companion said."""

    asks_when: str = NEVER
    """A pattern for a query that wants a date or a length of time."""

    endings: str = ""
    """Inflections, as they are left by the English stemmer (which has taken any final -s or -e)."""

    short_roots: str = ""
    """Roots of under four letters that may still lose an ending."""

    whole_words: str = ""
    """Words that would meet an unrelated word if they lost what looks like an ending."""

    letters: str = ""
    """Characters that give the language away."""

    shared_letters: str = ""
    """Characters that only hint at it."""

    typical_endings: str = ""
    """Endings of words that are likely to be of this language."""

    abbreviations: str = ""
    """Words whose full stop ends no sentence."""

    plurals: dict[str, str] = field(default_factory=dict)
    """The ending that a concept's word takes, by the first pattern that fits the word."""

    genders: dict[str, list[str]] = field(default_factory=dict)
    """The masculine and feminine letters that a mark in concepts.txt stands for."""


LEXICONS = {code: Lexicon(**fields) for code, fields in tables("lexicon").items()}
