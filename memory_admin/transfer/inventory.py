"""Every table: whether the export holds it, and how deleting a person reaches it. A test keeps this complete."""

from dataclasses import dataclass
from enum import Enum


class Held(Enum):
    EXPORTED = "in the export"
    DERIVED = "rebuilt from what is exported, or work in progress"
    CREDENTIAL = "lets someone in, so never exported"
    NOT_PERSONAL = "about no person"


class Erased(Enum):
    ITSELF = "the person's own row"
    CASCADE = "by foreign keys that cascade from the person's row"
    BY_ERASURE = "by memory_admin.erasure, as no foreign key leads to all of it"
    NEVER = "holds nothing of a person"


@dataclass(frozen=True)
class Entry:
    held: Held
    erased: Erased
    section: str = ""


def _exported(section: str) -> Entry:
    return Entry(Held.EXPORTED, Erased.CASCADE, section)


_DERIVED = Entry(Held.DERIVED, Erased.CASCADE)
_CREDENTIAL = Entry(Held.CREDENTIAL, Erased.CASCADE)
_NOT_PERSONAL = Entry(Held.NOT_PERSONAL, Erased.NEVER)
# The organization's totals, from which erasure subtracts the person's share.
_TOTALS = Entry(Held.DERIVED, Erased.BY_ERASURE)

INVENTORY = {
    "accounts.Organization": _NOT_PERSONAL,
    "accounts.Person": Entry(Held.EXPORTED, Erased.ITSELF, "person"),
    "accounts.ApiKey": _exported("keys"),
    "accounts.Link": _CREDENTIAL,
    "accounts.BrowserSession": _CREDENTIAL,
    "accounts.Provider": _NOT_PERSONAL,
    "accounts.Identity": _CREDENTIAL,
    # The organization's record. The person's row is only pointed at, and those pointers are blanked.
    "accounts.AccessEntry": Entry(Held.EXPORTED, Erased.BY_ERASURE, "access_log"),
    "accounts.Webhook": _NOT_PERSONAL,
    # The news of a deletion outlives its person, until it is delivered or given up.
    "accounts.Delivery": _DERIVED,
    "accounts.DeletedId": _exported("deleted_ids"),
    "conversations.Companion": _exported("companions"),
    "conversations.Conversation": _exported("conversations"),
    "conversations.Conversation_cast": _exported("conversations"),
    "conversations.Session": _exported("sessions"),
    "conversations.Message": _exported("messages"),
    "conversations.LineIndex": _DERIVED,
    "conversations.Topic": _exported("topics"),
    "conversations.Summary": _exported("summaries"),
    "memories.Memory": _exported("memories"),
    "memories.Memory_coexists_with": _exported("memories"),
    "memories.Observation": _exported("memories"),
    "memories.ChatRequest": _exported("requests"),
    "memories.ChatRequest_memories": _exported("requests"),
    "memories.Tombstone": _DERIVED,
    "associations.Progress": _DERIVED,
    "associations.Event": _DERIVED,
    "associations.Snapshot": _DERIVED,
    "associations.Declaration": _exported("declarations"),
    "collective.Fact": _exported("facts"),
    "collective.Profile": _exported("profiles"),
    "collective.TraceEntry": _exported("trace"),
    "collective.PersonRollup": _DERIVED,
    "collective.OrganizationRollup": _TOTALS,
    "collective.DailyCount": _TOTALS,
    "proxy.Turn": _DERIVED,
    "proxy.Doubt": _DERIVED,
    "proxy.StoredResponse": _DERIVED,
    "work.Job": _DERIVED,
    "grants.Grant": _CREDENTIAL,
    "grants.Token": _CREDENTIAL,
    "work.Signal": _NOT_PERSONAL,
    "transfer.Import": _exported("imports"),
    # What staff did in Django admin. It names the rows that they changed.
    "admin.LogEntry": Entry(Held.NOT_PERSONAL, Erased.BY_ERASURE),
    "auth.Group": _NOT_PERSONAL,
    "auth.Group_permissions": _NOT_PERSONAL,
    "auth.Permission": _NOT_PERSONAL,
    "contenttypes.ContentType": _NOT_PERSONAL,
}
