"""Who is told what. Every door asks here; the table and its reasons are in docs/how-memory-works.md."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.utils import timezone
from django.utils.translation import gettext as _

from collective.profiles import Agreed, agreed_about
from companions.accounts.models import Person
from companions.accounts.validation import check_id, check_time
from companions.conversations.cast import cast_key, find_cast
from companions.conversations.models import Companion, Conversation
from companions.conversations.scope import Scope
from companions.errors import Invalid, NotFound
from companions.lookups import rows
from companions.memories.notebook import Entry, notebook_of

_CONVERSATIONS = (
    f"SELECT id, client_id, cast_key FROM {Conversation._meta.db_table} "
    "WHERE person_id = %s AND (cast_key = %s OR client_id = %s)"
)


@dataclass(frozen=True)
class Audience:
    """All that one companion may be told in one conversation."""

    person: Person
    companion: Companion
    cast: Sequence[Companion]
    memories: Sequence[Entry]
    agreed: Agreed
    scope: Scope
    associations: bool
    now: datetime


def audience_for(
    person: Person,
    companion: Companion,
    *,
    conversation: str | None = None,
    companions: Sequence[str] | None = None,
    now: datetime | None = None,
) -> Audience:
    """The conversation may be new, in which case `companions` is its cast if it is a group."""
    current, cast, own = _place(person, companion, conversation, companions)
    notebook, now = notebook_of(person), check_time("now", now or timezone.now())
    hidden = notebook.hidden_lines(person)
    if not person.memory_enabled:
        return Audience(person, companion, cast, [], Agreed(), Scope(current, hidden=hidden), False, now)

    agreed = agreed_about(person)
    if not agreed.memory_ids.isdisjoint(notebook.avoided):
        agreed = Agreed(agreed.memory_ids.difference(notebook.avoided))
    memories = [
        entry
        for entry in notebook.entries
        if entry.is_told(now)
        and entry.pk not in notebook.avoided
        and (entry.pk in agreed.memory_ids or all(_may_have(one, entry) for one in cast))
    ]
    carries_over = len(cast) == 1 and not companion.is_psychologist
    scope = Scope(current, own - {current} if carries_over else frozenset(), hidden)
    return Audience(person, companion, cast, memories, agreed, scope, associations=carries_over, now=now)


def _may_have(companion: Companion, memory: Entry) -> bool:
    if memory.note:
        return companion.is_psychologist
    if companion.kind == Companion.Kind.AGENT:
        return companion.pk in memory.heard_by
    return not memory.agents_only


def _place(
    person: Person, companion: Companion, conversation: str | None, companions: Sequence[str] | None
) -> tuple[int | None, Sequence[Companion], frozenset[int]]:
    """The conversation if it exists, its cast, and the companion's one-to-one conversations."""
    alone = cast_key([companion])
    named = None if conversation is None else check_id("conversation", conversation)
    found = rows(_CONVERSATIONS, person.pk, alone, named)
    own = frozenset(pk for pk, _id, key in found if key == alone)
    for pk, client_id, key in found:
        if client_id == conversation:
            if str(companion.pk) not in key.split(","):
                raise NotFound(_("No such conversation."))
            if companions and cast_key(find_cast(person, companions)) != key:
                raise Invalid("companions", _("A conversation's cast never changes. Start another conversation."))
            return pk, [companion] if key == alone else list(Companion.objects.filter(conversations=pk)), own
    cast = find_cast(person, companions) if companions else [companion]
    if companion not in cast:
        raise Invalid("companions", _("The cast must include the companion."))
    return None, cast, own
