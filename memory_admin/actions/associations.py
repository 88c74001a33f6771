"""Reading associations as their owner, or as the companion, who is not given the words of a replaced memory."""

from django.db.models import QuerySet

from companions.accounts.models import Person
from companions.associations.declarations import declarations_of
from companions.associations.lookup import Answer, Overview, is_closed, look_up, overview
from companions.associations.models import Declaration
from companions.conversations.models import Companion
from companions.memories.notebook import notebook_of


def read_associations(
    person: Person, companion: Companion, term: str, *, other: str | None, limit: int, as_companion: bool
) -> Answer:
    without = _left_out(person, as_companion=as_companion)
    return look_up(person, companion, term, other=other, limit=limit, as_companion=as_companion, without=without)


def read_overview(person: Person, companion: Companion, *, as_companion: bool) -> Overview:
    without = _left_out(person, as_companion=as_companion)
    return overview(person, companion, as_companion=as_companion, without=without)


def read_declarations(person: Person, companion: Companion, *, as_companion: bool) -> QuerySet[Declaration]:
    without = _left_out(person, as_companion=as_companion)
    rows = declarations_of(person, companion.pk).exclude(stem__in=without).exclude(other_stem__in=without)
    return rows.none() if is_closed(person, companion, as_companion=as_companion) else rows


def _left_out(person: Person, *, as_companion: bool) -> frozenset[str]:
    return notebook_of(person).replaced_stems if as_companion else frozenset()
