"""Finds a phrase that is made of common words alone, such as "The Who", by reading the log itself."""

import re
from collections.abc import Set

from companions.accounts.models import Person
from companions.language.terms import fold


def lines_with_phrase(person: Person, phrase: str, among: Set[int]) -> list[int]:
    """Those that hold its words in a row, whatever the case, accents and punctuation. The latest come first."""
    words = re.findall(r"\w+", fold(phrase))
    if not words or not among:
        return []
    pattern = re.compile(r"\b" + r"\W+".join(words) + r"\b")
    lines = person.messages.order_by("-at", "-number").values_list("pk", "text")
    return [pk for pk, text in lines.iterator(chunk_size=2000) if pk in among and pattern.search(fold(text))]
