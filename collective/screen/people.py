"""The list of people who have memory, read from their roll-ups."""

from dataclasses import dataclass

from django.db.models import QuerySet

from collective.models import PersonRollup
from collective.screen.agents import Agent, agents_by_id, agents_named, in_order
from collective.search_keys import id_holds, known_by
from companions.paging import paginate

ORDERS = {
    "user": ["user_id"],
    "-user": ["-user_id"],
    "facts": ["facts", "person"],
    "-facts": ["-facts", "-person"],
    "last_pass": ["last_pass_at", "person"],
    "-last_pass": ["-last_pass_at", "-person"],
}
DEFAULT_SORT = "-last_pass"


@dataclass(frozen=True)
class Row:
    rollup: PersonRollup
    agents: list[Agent]


@dataclass(frozen=True)
class People:
    rows: list[Row]
    next: str | None


def listed(organization_id: int) -> QuerySet[PersonRollup]:
    return PersonRollup.objects.filter(organization_id=organization_id, has_memory=True).defer("keys")


def find_people(
    organization_id: int, *, q: str = "", failing: bool = False, sort: str, cursor: str | None, limit: int
) -> People:
    rollups = listed(organization_id)
    if q:
        rollups = rollups.filter(id_holds(q) | known_by(agents_named(organization_id, q)))
    if failing:
        rollups = rollups.exclude(failing="")
    order = ORDERS[sort]
    if q and sort in ("user", "-user"):
        # Ids that match lie together, so a walk along their index could pass most of the table before it met one.
        # This column has no index, so the database finds the matches first and sorts those.
        order = [sort.replace("user", "folded_id"), *order]
    page = paginate(rollups, order, cursor=cursor, limit=limit)
    return People(with_agents(page.items), page.next)


def with_agents(rollups: list[PersonRollup]) -> list[Row]:
    agents = agents_by_id({pk for rollup in rollups for pk in rollup.agent_ids})
    return [Row(rollup, in_order(agents[pk] for pk in rollup.agent_ids if pk in agents)) for rollup in rollups]
