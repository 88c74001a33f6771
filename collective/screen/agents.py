"""Companions, as an admin may know them."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from companions.conversations.cast import DISCREET, organization_companions, told_apart
from companions.conversations.models import Companion
from companions.language.characters import fold


@dataclass(frozen=True)
class Agent:
    # No two agents of one person have the same.
    name: str
    # Blank for a person's own companion, whose slug is as private as its name.
    slug: str = ""
    retired: bool = False


def agents_by_id(organization_id: int, ids: Collection[int]) -> dict[int, Agent]:
    """Without those of which admins get no sign. One that is not found was a person's own: no other is deleted."""
    agents = dict.fromkeys(ids, Agent(_("personal companion")))
    found = Companion.objects.filter(pk__in=ids)
    names = Counter(_known(organization_id).filter(name__in=found.values("name")).values_list("name", flat=True))
    for one in found.annotate(discreet=DISCREET).defer("persona"):
        if one.discreet:
            del agents[one.pk]
        elif not one.owner_id:
            agents[one.pk] = Agent(told_apart(one.name, one.slug, names), one.slug, one.retired)
    return agents


def of_one_person(agents: Mapping[int, Agent], ids: Collection[int]) -> dict[int, Agent]:
    """Those of `agents` that are among `ids`. Several personal companions are told apart by a number."""
    theirs = {pk: agents[pk] for pk in sorted(ids) if pk in agents}
    if len(personal := [pk for pk, agent in theirs.items() if not agent.slug]) > 1:
        for number, pk in enumerate(personal, 1):
            theirs[pk] = replace(theirs[pk], name=f"{theirs[pk].name} {number}")
    return theirs


def in_order(agents: Iterable[Agent]) -> list[Agent]:
    return sorted(agents, key=lambda agent: (not agent.slug, agent.slug and fold(agent.name)))


def agents_named(organization_id: int, text: str) -> list[int]:
    """Those whose name and slug hold every word. Matched here, since neither database takes accents off."""
    words = fold(text).replace("(", " ").replace(")", " ").split()
    names = {pk: fold(f"{name} {slug}") for pk, name, slug in _known(organization_id).values_list("pk", "name", "slug")}
    return [pk for pk, name in names.items() if words and all(word in name for word in words)]


def _known(organization_id: int) -> QuerySet[Companion]:
    return organization_companions(organization_id).exclude(DISCREET)
