"""Every deletion, from every door. Each is done in the request, in one transaction, under the person's lock."""

from memory_admin.erasure.lines import delete_conversation, delete_messages
from memory_admin.erasure.memories import delete_all_memories, delete_companion, delete_memories, only_heard_by
from memory_admin.erasure.people import delete_organization, delete_person

__all__ = [
    "delete_all_memories",
    "delete_companion",
    "delete_conversation",
    "delete_memories",
    "delete_messages",
    "delete_organization",
    "delete_person",
    "only_heard_by",
]
