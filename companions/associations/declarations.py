"""Relations and synonyms that are stated outright instead of overheard."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from typing import Any

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from companions.accounts.locking import locked, raise_counter
from companions.accounts.models import Person
from companions.accounts.validation import check_text
from companions.associations.hearing import MAX_QUERY, terms_of
from companions.associations.models import Declaration
from companions.associations.network import Declared
from companions.conversations.cast import by_slug, companions_of
from companions.conversations.models import Companion
from companions.errors import Invalid, NotFound
from companions.language.secrets import holds_secret

MAX_DECLARATIONS = 500


def declarations_of(person: Person, companion_id: int) -> QuerySet[Declaration]:
    return Declaration.objects.filter(person=person, companion_id=companion_id).order_by("pk")


def declared_to(person: Person, companion_id: int) -> list[Declared]:
    rows = declarations_of(person, companion_id).values_list("stem", "word", "other_stem", "other_word", "kind")
    return [Declared(*row[:4], synonym=row[4] == Declaration.Kind.SYNONYM) for row in rows]


def declare(person: Person, companion: Companion, *, kind: str, term: str, other: str) -> Declaration:
    """Relate two words, or make `term` a synonym of `other`. Declaring it again, either way round, changes nothing."""
    with locked(person):
        if not person.memory_enabled:
            raise Invalid("memory_enabled", _("Memory is off, so nothing can be learnt."))
        return _store(person, companion, kind, term, other)


def retract(person: Person, declaration_id: int, *, only_from: Companion | None = None) -> None:
    rows = declarations_of(person, only_from.pk) if only_from else person.declarations.all()
    with locked(person):
        if not rows.filter(pk=declaration_id).delete()[0]:
            raise NotFound(_("No such declaration."))
        raise_counter(person, "revision")


def forget_declared(person: Person, telltales: Collection[frozenset[str]]) -> None:
    """Inside the erasure: drops the declarations that hold all the stems of any one set."""
    telling = set(telltales)
    revealing = [
        pk
        for pk, one, other in person.declarations.values_list("pk", "stem", "other_stem")
        if not telling.isdisjoint({frozenset([one]), frozenset([other]), frozenset([one, other])})
    ]
    Declaration.objects.filter(pk__in=revealing).delete()


def forget_all_declared(person: Person) -> None:
    """Inside the erasure."""
    person.declarations.all().delete()


def export_declared(person: Person) -> list[dict[str, str]]:
    rows = person.declarations.order_by("pk").values_list("companion__slug", "kind", "word", "other_word")
    return [dict(zip(("companion", "kind", "term", "other"), row, strict=True)) for row in rows]


def restore_declared(person: Person, rows: Iterable[Any]) -> int:
    """Bring back exported rows, passing over those that could not be declared today. Returns how many are new."""
    companions = by_slug(companions_of(person))
    with locked(person):
        before = person.declarations.count()
        for row in rows:
            fields = (
                [row.get(name) for name in ("companion", "kind", "term", "other")] if isinstance(row, Mapping) else []
            )
            match fields:
                case [str(slug), str(kind), str(term), str(other)] if slug in companions:
                    with suppress(Invalid):
                        _store(person, companions[slug], kind, term, other)
        return person.declarations.count() - before


def _store(person: Person, companion: Companion, kind: str, term: str, other: str) -> Declaration:
    if kind not in Declaration.Kind.values:
        raise Invalid("kind", _("Choose relation or synonym."))
    if companion.is_psychologist:
        raise Invalid("companion", _("A psychologist has no associations."))
    (stem, word), (other_stem, other_word) = _one_term("term", term), _one_term("other", other)
    if stem == other_stem:
        raise Invalid("other", _("These two are the same term already."))
    if holds_secret(f"{term} {other}") or holds_secret(f"{other} {term}"):
        raise Invalid("other", _("This looks like a password or a key, which is never remembered."))
    existing = declarations_of(person, companion.pk)
    either_way = Q(stem=stem, other_stem=other_stem) | Q(stem=other_stem, other_stem=stem)
    if same := existing.filter(either_way, kind=kind).first():
        return same
    if existing.count() >= MAX_DECLARATIONS:
        raise Invalid("term", _("A companion holds at most %(count)d declarations.") % {"count": MAX_DECLARATIONS})
    raise_counter(person, "revision")
    return Declaration.objects.create(
        person=person,
        companion=companion,
        kind=kind,
        stem=stem,
        word=word,
        other_stem=other_stem,
        other_word=other_word,
    )


def _one_term(field: str, text: str) -> tuple[str, str]:
    terms = terms_of(check_text(field, text, limit=MAX_QUERY).strip())
    if len(terms) != 1:
        raise Invalid(field, _("Give one word, and not a filler such as “and”."))
    return terms[0]
