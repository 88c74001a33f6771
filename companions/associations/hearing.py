"""From a line of text to the event that the graph hears."""

from companions.associations.graph import Heard
from companions.language.echo import without_context
from companions.language.secrets import holds_secret
from companions.language.terms import MAX_WORD, content_terms

MAX_CHARACTERS = 4000
MAX_TERMS = 256
# The longest text by which a term is asked for or declared.
MAX_QUERY = 200


def terms_of(text: str) -> Heard:
    """The first terms of a text. A pasted book costs, and displaces, no more than a long message."""
    return [
        (term.stem, term.word)
        for term in content_terms(text[: MAX_CHARACTERS + 1])
        if term.end <= MAX_CHARACTERS and len(term.word) <= MAX_WORD
    ][:MAX_TERMS]


def heard_in(text: str) -> Heard:
    """What may be learnt from one of the person's lines: nothing that we injected, and nothing beside a secret."""
    own = without_context(text)
    return [] if holds_secret(own) else terms_of(own)
