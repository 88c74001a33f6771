"""Finding people by what an admin types."""

from django.db.models import QuerySet

from companions.accounts.models import Person
from companions.language.characters import fold

MOST_WORDS = 10


def matching(people: QuerySet[Person], query: str) -> QuerySet[Person]:
    """Those whose name, login, e-mail and user id hold every word, in any order, case or accents."""
    for word in fold(query).replace(",", " ").split()[:MOST_WORDS]:
        people = people.filter(search_text__contains=word)
    return people
