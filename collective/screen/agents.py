"""Companions, as an admin may know them."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from django.utils.translation import gettext as _

from companions.conversations.cast import organization_companions
from companions.conversations.models import Companion
from companions.language.terms import fold


@dataclass(frozen=True)
class Agent:
    name: str
    # Blank for a person's own companion, whose slug is as private as its name.
    slug: str = ""
    retired: bool = False


def agent_for(companion: Companion | None) -> Agent:
    """Only a person's own companion can have been deleted."""
    if companion is None or companion.owner_id:
        return Agent(_("personal companion"))
    return Agent(companion.name, companion.slug, companion.retired)


def in_order(agents: Iterable[Agent]) -> list[Agent]:
    return sorted(agents, key=lambda agent: (not agent.slug, agent.name.casefold()))


def agents_by_id(ids: Collection[int]) -> dict[int, Agent]:
    companions = Companion.objects.filter(pk__in=ids).exclude(kind=Companion.Kind.PSYCHOLOGIST).defer("persona")
    return {companion.pk: agent_for(companion) for companion in companions}


def agents_named(organization_id: int, text: str) -> list[int]:
    """Matched here, since SQLite folds the case of ASCII only."""
    companions = organization_companions(organization_id).exclude(kind=Companion.Kind.PSYCHOLOGIST)
    wanted = fold(text)
    return [pk for pk, name in companions.values_list("pk", "name") if wanted and wanted in fold(name)]
