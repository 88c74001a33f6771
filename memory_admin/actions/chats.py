"""A client's chat as one of our conversations, for the doors whose clients know nothing of a cast."""

from companions.accounts.models import Person
from companions.accounts.validation import check_text
from companions.conversations.cast import cast_key
from companions.conversations.models import Companion

# Leaves room for a slug in a conversation's id.
MAX_CHAT_ID = 180


def conversation_for(person: Person, chat: str, companion: Companion) -> str:
    """The conversation with this companion in a client's chat. A cast never changes, so a newcomer gets its own."""
    check_text("conversation", chat, limit=MAX_CHAT_ID)
    its_own = f"{chat}@{companion.slug}"
    casts = dict(person.conversations.filter(client_id__in=[chat, its_own]).values_list("client_id", "cast_key"))
    alone = cast_key([companion])
    return its_own if casts.get(its_own) == alone or casts.get(chat, alone) != alone else chat
