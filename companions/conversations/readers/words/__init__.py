"""Column names, roles and months of every language together: a file does not say which one it is in."""

import re
import unicodedata

from . import en, es, fr

_LANGUAGES = (en, es, fr)


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    return "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))


def name_key(name: str) -> str:
    """The same for "Sent at (UTC)", "sent_at" and "sentAt"."""
    return re.sub(r"\([^()]*\)|[\W_]", "", fold(name))


_SYNONYMS = [
    (column, name) for words in _LANGUAGES for column, names in words.COLUMNS.items() for name in names.split()
]

COLUMNS = {name_key(name): (column, rank) for rank, (column, name) in reversed(list(enumerate(_SYNONYMS)))}
ROLES = {name: role for words in _LANGUAGES for role, names in words.ROLES.items() for name in names.split()}
MONTHS = {
    name: number for words in _LANGUAGES for number, names in enumerate(words.MONTHS, 1) for name in names.split()
}
FILLERS = {word for words in _LANGUAGES for word in words.DATE_FILLERS.split()}
