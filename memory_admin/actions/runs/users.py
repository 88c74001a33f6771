"""The people and agents that a key reaches, and deleting a person."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from companions.accounts.models import Person
from companions.errors import Forbidden, NotFound
from memory_admin.actions.access import Caller
from memory_admin.actions.companions import companions_for
from memory_admin.actions.people import delete_person
from memory_admin.actions.runs import names


@dataclass(frozen=True)
class Reach:
    organization: str
    people: Iterable[tuple[str, datetime]]
    """Each one's user id, and when they were created."""
    agents: list[str]


def reach_of(caller: Caller) -> Reach:
    key = caller.key
    people = Person.objects.filter(**{"pk": key.person_id} if key.person else {"organization": key.organization_id})
    agents = sorted(set(map(names.agent_id_of, companions_for(caller))) - {names.DEFAULT})
    return Reach(key.organization.slug, people.order_by("user_id").values_list("user_id", "created_at"), agents)


def delete_user(caller: Caller, user_id: str) -> None:
    """Leaves nothing of them."""
    try:
        person = caller.owner(user_id)
    except NotFound:
        if caller.key.person:
            # Whether or not they exist: "not found" would tell the client that they are gone.
            raise Forbidden("A personal key can delete only its own person.") from None
        raise
    delete_person(person, by=caller.key)
