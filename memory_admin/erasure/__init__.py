"""Every deletion, from every door. Each is done in the request, in one transaction, under the person's lock."""

from memory_admin.erasure.companions import delete_companion, only_heard_by
from memory_admin.erasure.lines import delete_conversation, delete_message, delete_messages
from memory_admin.erasure.memories import delete_all_memories, delete_memories, delete_memory
from memory_admin.erasure.people import delete_organization, delete_person
from memory_admin.erasure.unlearning import discard_memories, discard_observations, unlearn_lines

__all__ = [
    "delete_all_memories",
    "delete_companion",
    "delete_conversation",
    "delete_memories",
    "delete_memory",
    "delete_message",
    "delete_messages",
    "delete_organization",
    "delete_person",
    "discard_memories",
    "discard_observations",
    "only_heard_by",
    "unlearn_lines",
]
