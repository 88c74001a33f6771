"""What an agent does with a key that is bound to its companion."""

from dataclasses import dataclass
from datetime import datetime

from django.utils.translation import gettext as _

from companions.accounts.locking import locked
from companions.accounts.models import Person
from companions.conversations.log import Line
from companions.conversations.models import Companion
from companions.errors import Forbidden, Invalid
from companions.memories.models import Memory
from memory_admin import erasure
from memory_admin.actions.access import Caller
from memory_admin.actions.chats import conversation_for
from memory_admin.actions.expiry import Expiry
from memory_admin.actions.messages import receive, wait_for_lines
from memory_admin.actions.reading import readable_memories, readable_memory
from memory_admin.context import Audience, audience_for

DEFAULT_CHAT = "mcp"


@dataclass(frozen=True)
class Agent:
    """It names no companion, session or time: whatever it sends, it is one witness, speaking now."""

    person: Person
    companion: Companion

    def view(self, chat: str | None = None) -> Audience:
        conversation = chat and conversation_for(self.person, chat, self.companion)
        return audience_for(self.person, self.companion, conversation=conversation)


def agent_for(caller: Caller) -> Agent:
    if not caller.bound:
        raise Forbidden(_("MCP needs a personal key that is bound to one companion. Make one under Settings, Connect."))
    person = caller.person("me")
    return Agent(person, caller.companion(person, caller.bound))


def log_line(
    agent: Agent, chat: str, role: str, text: str, *, line_id: str | None, expires_at: datetime | None, fiction: bool
) -> tuple[bool, list[Memory]]:
    """Whether the line is new, and the memories that it gave. It answers once they are there."""
    if fiction and chat == DEFAULT_CHAT:
        raise Invalid("conversation", _("Give the story a conversation of its own, since that stays a story."))
    person, companion = agent.person, agent.companion
    line = Line(role, text, id=f"mcp-{companion.slug}-{line_id}" if line_id else None)
    expiry = Expiry(person, companion, expires_at)
    with locked(person):
        conversation = conversation_for(person, chat, companion)
        stored, ticket = receive(person, conversation=conversation, cast=[companion], lines=[line], fiction=fiction)
    # On stdio there may be no worker at all.
    wait_for_lines(person, stored, ticket, in_process=True)
    expiry.give_to(person.memories.filter(observations__message__in=stored.new))
    person.refresh_from_db()
    heard = readable_memories(person, agent.view()).filter(observations__message__in=stored.new)
    return bool(stored.new), list(heard.order_by("pk"))


def forget_memory(agent: Agent, identifier: str) -> bool:
    """One that it may be told, for every companion."""
    return erasure.delete_memory(agent.person, readable_memory(agent.person, identifier, agent.view()))
