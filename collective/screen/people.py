"""The list of people who have memory, read from their roll-ups."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import QuerySet

from collective.models import PersonRollup
from collective.screen.agents import Agent, agents_by_id, agents_named, in_order, of_one_person
from collective.search_keys import id_holds, known_by
from companions.paging import M, Page, paginate

ORDERS = {
    "user": ["user_id"],
    "-user": ["-user_id"],
    "facts": ["facts", "person"],
    "-facts": ["-facts", "-person"],
    "last_pass": ["last_pass_at", "person"],
    "-last_pass": ["-last_pass_at", "-person"],
}
DEFAULT_SORT = "-last_pass"
# The cursor after a page that held the exact match alone.
THE_REST = "rest"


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
    page = exact_first(rollups, q, order, cursor=cursor, limit=limit)
    agents = agents_by_id(organization_id, {pk for rollup in page.items for pk in rollup.agent_ids})
    rows = [Row(rollup, in_order(of_one_person(agents, rollup.agent_ids).values())) for rollup in page.items]
    return People(rows, page.next)


def exact_first(rows: QuerySet[M], q: str, order: Sequence[str], *, cursor: str | None, limit: int) -> Page[M]:
    """A page of people or roll-ups, in which the one whose user id is `q` comes before all others."""
    if not q:
        return paginate(rows, order, cursor=cursor, limit=limit)
    exact, others = [] if cursor else list(rows.filter(user_id=q)), rows.exclude(user_id=q)
    if len(exact) == limit:
        return Page(exact, THE_REST if others.exists() else None)
    rest = paginate(others, order, cursor=None if cursor == THE_REST else cursor, limit=limit - len(exact))
    return Page([*exact, *rest.items], rest.next)
