"""A client's ids in our terms: `user_id` is the person, `agent_id` the companion and `run_id` the conversation."""

import hashlib
import uuid
from contextlib import suppress
from dataclasses import dataclass

from django.utils.text import slugify

from companions.accounts.models import Person
from companions.accounts.validation import SLUG, check_text
from companions.conversations.cast import put_companion, put_own_companion
from companions.conversations.models import Companion
from companions.errors import Forbidden, Invalid, NotFound
from companions.memories.models import Observation
from memory_admin.actions.access import Caller

# The companion and the conversation of a call that names none.
DEFAULT = "mem0"
ADDED, UPDATED = "mem0-add", "mem0-update"


@dataclass(frozen=True)
class Ids:
    user_id: str | None = None
    agent_id: str | None = None
    run_id: str | None = None


def person_for(caller: Caller, user_id: str | None, *, create: bool = False) -> Person:
    if user_id is None and caller.key.person is None:
        raise Invalid("user_id", "An organization key must say whose memories these are.")
    return caller.person(user_id or "me", create=create)


def known_person(caller: Caller, user_id: str | None) -> Person | None:
    """Someone who is not there yet has no memories, which to these clients is no error."""
    try:
        return person_for(caller, user_id)
    except NotFound:
        if caller.key.person:
            raise
        return None


def slug_for(agent_id: str) -> str:
    """An agent id may be any text, and a slug may not."""
    if SLUG.fullmatch(check_text("agent_id", agent_id, limit=100)):
        return agent_id
    return f"{slugify(agent_id)[:48]}-{hashlib.sha256(agent_id.encode()).hexdigest()[:12]}"


def known_companion(caller: Caller, person: Person, agent_id: str) -> Companion | None:
    with suppress(NotFound):
        return caller.companion(person, slug_for(agent_id))
    return None


def listener_for(caller: Caller, person: Person, agent_id: str | None) -> Companion:
    """Made if it is new. A named one is an agent: mem0's users expect what one agent hears to stay with it."""
    name = agent_id or caller.bound or DEFAULT
    if companion := known_companion(caller, person, name):
        return companion
    if caller.key.person is None:
        kind = Companion.Kind.COMPANION if name == DEFAULT else Companion.Kind.AGENT
        return put_companion(person.organization_id, slug_for(name), name=name, kind=kind)
    if name == DEFAULT and not caller.bound:
        return put_own_companion(person, DEFAULT, name=DEFAULT)
    raise Forbidden("There is no such agent_id, and only an organization key can create one.")


def origin_for(event: str, run_id: str | None) -> str:
    """What is added by hand has no conversation, so its run is kept in its origin."""
    return f"{event}:{uuid.uuid4().hex}:{run_id or ''}"


def agent_id_of(companion: Companion) -> str:
    return companion.name if slug_for(companion.name) == companion.slug else companion.slug


def run_id_of(source: Observation) -> str | None:
    if source.message and source.companion:
        run_id = source.message.conversation.client_id.removesuffix(f"@{source.companion.slug}")
        return None if run_id == DEFAULT else run_id
    return source.origin.split(":", 2)[2] or None if source.origin.startswith((f"{ADDED}:", f"{UPDATED}:")) else None
