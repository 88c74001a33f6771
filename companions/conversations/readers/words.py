"""Column names, roles and months of every language together: a file does not say which one it is in.

Each language's imports.toml lists the names of `columns` and `roles`, and the `date_fillers` that a written date may
hold. Of two columns with the same meaning, the one named first is read. Under `phrases` is what other apps write in
that language, and the English file says what each list is for.
"""

import re

from companions.language.characters import fold as fold
from companions.language.time_phrases.vocabulary import names_of
from companions.language.words import tables

_LANGUAGES = tables("imports").values()


def name_key(name: str) -> str:
    """The same for "Sent at (UTC)", "sent_at" and "sentAt"."""
    return re.sub(r"\([^()]*\)|[\W_]", "", fold(name))


def _synonyms(table: str) -> list[tuple[str, str]]:
    lists = (item for words in _LANGUAGES for item in words.get(table, {}).items())
    return [(meaning, name) for meaning, names in lists for name in names.split()]


def phrases(name: str) -> list[str]:
    return [phrase for words in _LANGUAGES for phrase in words.get("phrases", {}).get(name, [])]


def any_phrase(name: str) -> str:
    """A pattern for one of the phrases, the longest first. In a phrase, * stands for a few words."""
    patterns = (re.escape(phrase) for phrase in sorted(phrases(name), key=len, reverse=True))
    return "(?:{})".format("|".join(patterns).replace(r"\ ", r"\s").replace(r"\*", r"[^\n]{0,250}?"))


COLUMNS = {name_key(name): (column, rank) for rank, (column, name) in reversed(list(enumerate(_synonyms("columns"))))}
ROLES = {name: role for role, name in _synonyms("roles")}
MONTHS = names_of("month")
FILLERS = {*names_of("weekday"), *(word for words in _LANGUAGES for word in words.get("date_fillers", "").split())}
