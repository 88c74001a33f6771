"""Associations as their owner sees them, which is whole, or, given its view, as the companion may be told them."""

from dataclasses import dataclass

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from companions.accounts.models import Person
from companions.accounts.validation import check_text
from companions.associations import declarations
from companions.associations.hearing import MAX_QUERY
from companions.associations.lookup import Answer, Overview, look_up, overview
from companions.associations.models import Declaration
from companions.associations.network import MAX_RANKED
from companions.conversations.models import Companion
from companions.errors import Invalid
from companions.memories.notebook import notebook_of
from memory_admin.actions.access import Caller
from memory_admin.context import Audience


@dataclass(frozen=True)
class _Access:
    granted: bool = True
    hidden_stems: frozenset[str] = frozenset()


def read_associations(
    person: Person, companion: Companion, term: str, *, other: str | None, limit: int, view: Audience | None = None
) -> Answer:
    if not 1 <= limit <= MAX_RANKED:
        raise Invalid("limit", _("Give a number from 1 to %(most)d.") % {"most": MAX_RANKED})
    check_text("term", term, limit=MAX_QUERY, required=False)
    check_text("other", other or "", limit=MAX_QUERY, required=False)
    access = _access(view)
    if not access.granted:
        return Answer(confidence=None if other is None else 0.0)
    return look_up(person, companion, term, other=other, limit=limit, without=access.hidden_stems)


def read_overview(person: Person, companion: Companion, *, view: Audience | None = None) -> Overview:
    access = _access(view)
    return overview(person, companion, without=access.hidden_stems) if access.granted else Overview()


def read_declarations(person: Person, companion: Companion, *, view: Audience | None = None) -> QuerySet[Declaration]:
    access, rows = _access(view), declarations.declarations_of(person, companion.pk)
    if not access.granted:
        return rows.none()
    return rows.exclude(stem__in=access.hidden_stems).exclude(other_stem__in=access.hidden_stems)


def retract_declaration(caller: Caller, user_id: str, declaration_id: int) -> None:
    """A bound key takes back only what was declared to its companion."""
    person = caller.person(user_id)
    only_from = caller.companion(person, caller.bound) if caller.bound else None
    declarations.retract(person, declaration_id, only_from=only_from)


def _access(view: Audience | None) -> _Access:
    return _Access(view.associations, notebook_of(view.person).replaced_stems) if view else _Access()
