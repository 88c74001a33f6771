"""Companions: who a person can talk to, and who can share a conversation."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, count
from typing import Any

from django.db.models import Q, QuerySet
from django.utils.text import slugify
from django.utils.translation import gettext as _

from companions.accounts.locking import locked
from companions.accounts.models import Person
from companions.accounts.validation import SLUG, check_slug, check_text
from companions.conversations.models import Companion
from companions.errors import Invalid, NotFound
from companions.lookups import placeholders, select

MAX_CAST = 12
MAX_PERSONA = 20_000
DISCREET = Q(kind=Companion.Kind.PSYCHOLOGIST) | Q(confidential=True)
"""The companions of which admins get no sign that anyone talks to them."""


def organization_companions(organization_id: int) -> QuerySet[Companion]:
    return Companion.objects.filter(organization_id=organization_id, owner=None)


def companions_of(person: Person) -> QuerySet[Companion]:
    """The organization's and the person's own."""
    return Companion.objects.filter(Q(organization_id=person.organization_id, owner=None) | Q(owner=person))


def by_slug(companions: Iterable[Companion]) -> dict[str, Companion]:
    """If the organization later takes a slug that the person uses, it still means their own."""
    return {companion.slug: companion for companion in sorted(companions, key=lambda one: one.owner_id is not None)}


def distinct_names(person: Person) -> dict[int, str]:
    """By id. Those that share a name are told apart by their slugs, or by whose they are if they share that too."""
    known = list(companions_of(person).defer("persona"))
    names, slugs = Counter(one.name for one in known), Counter(one.slug for one in known)

    def detail(one: Companion) -> str:
        return _("personal companion") if one.owner_id and slugs[one.slug] > 1 else one.slug

    return {one.pk: told_apart(one.name, detail(one), names) for one in known}


def told_apart(name: str, detail: str, names: Counter[str]) -> str:
    return f"{name} ({detail})" if names[name] > 1 else name


def open_companions(person: Person) -> list[Companion]:
    return open_among(companions_of(person))


def open_among(companions: Iterable[Companion]) -> list[Companion]:
    """Those that can be talked to, one for each slug: companions, then agents, then psychologists, each by name."""
    in_use = (one for one in by_slug(companions).values() if not one.retired)
    return sorted(in_use, key=lambda one: (Companion.Kind.values.index(one.kind), one.name.casefold()))


def can_witness(companion: Companion) -> bool:
    """Whether what it hears from now on can count toward a consensus."""
    return not (companion.is_psychologist or companion.confidential or companion.fiction or companion.retired)


def last_talked_to(person: Person, among: Sequence[Companion]) -> Companion | None:
    """One to one. If they have talked to none of them, the first."""
    by_key = {cast_key([companion]): companion for companion in among}
    latest = person.conversations.filter(cast_key__in=by_key).order_by("-last_at").first()
    return by_key[latest.cast_key] if latest else next(iter(among), None)


def _named(person: Person, slugs: Sequence[str]) -> dict[str, Companion]:
    slugs = [slug for slug in slugs if SLUG.fullmatch(slug)]
    whose = "(organization_id = %s AND owner_id IS NULL OR owner_id = %s)"
    named = f"{whose} AND slug IN {placeholders(slugs)}"
    return by_slug(select(Companion, named, person.organization_id, person.pk, *slugs))


def find_companion(person: Person, slug: str) -> Companion:
    if companion := _named(person, [slug]).get(slug):
        return companion
    raise NotFound(_("No such companion."))


def find_cast(person: Person, slugs: Sequence[str]) -> list[Companion]:
    slugs = list(dict.fromkeys(slugs))
    if not 1 <= len(slugs) <= MAX_CAST:
        raise Invalid("companions", _("Name between 1 and %(most)s companions.") % {"most": MAX_CAST})
    found = _named(person, slugs)
    for slug in slugs:
        if check_slug("companions", slug) not in found:
            raise Invalid("companions", _("There is no companion “%(slug)s”.") % {"slug": slug})
    if len(slugs) > 1 and any(companion.is_psychologist for companion in found.values()):
        raise Invalid("companions", _("Psychologists do not join group chats."))
    return [found[slug] for slug in slugs]


def cast_key(cast: Iterable[Companion]) -> str:
    return ",".join(map(str, sorted(companion.pk for companion in cast)))


def put_companion(
    organization_id: int,
    slug: str,
    *,
    name: str,
    kind: str,
    persona: str | None = None,
    confidential: bool | None = None,
    fiction: bool | None = None,
    owner: Person | None = None,
) -> Companion:
    """Creates it or updates it. What is not given is kept."""
    given = {
        "name": check_text("name", name.strip(), limit=100),
        "persona": persona and check_text("persona", persona, limit=MAX_PERSONA, required=False),
        "confidential": confidential,
        "fiction": fiction,
    }
    fields = {field: value for field, value in given.items() if value is not None}
    companion, created = Companion.objects.get_or_create(
        organization_id=organization_id, owner=owner, slug=check_slug("slug", slug), defaults={**fields, "kind": kind}
    )
    if companion.kind != kind:
        raise Invalid("kind", _("A companion's kind never changes."))
    if not created:
        for field, value in fields.items():
            setattr(companion, field, value)
        companion.save(update_fields=fields)
    return companion


def put_own_companion(
    person: Person,
    slug: str,
    *,
    name: str,
    persona: str | None = None,
    confidential: bool | None = None,
    fiction: bool | None = None,
) -> Companion:
    with locked(person):
        existing = _named(person, [slug]).get(slug)
        if existing and existing.owner_id is None:
            raise Invalid("slug", _("One of the organization's companions has this slug."))
        return put_companion(
            person.organization_id,
            slug,
            name=name,
            kind=Companion.Kind.COMPANION,
            persona=persona,
            confidential=confidential,
            fiction=fiction,
            owner=person,
        )


def add_own_companion(person: Person, *, name: str, **details: Any) -> Companion:
    """Always a new one."""
    with locked(person):
        return put_own_companion(person, free_slug(name, companions_of(person)), name=name, **details)


def free_slug(name: str, among: QuerySet[Companion]) -> str:
    """The first that the name gives and none of these has."""
    stem = slugify(name)[:56] or "companion"
    taken = set(among.filter(slug__startswith=stem).values_list("slug", flat=True))
    return next(slug for slug in chain([stem], (f"{stem}-{n}" for n in count(2))) if slug not in taken)
