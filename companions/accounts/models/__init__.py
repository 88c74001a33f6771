from companions.accounts.models.access_log import AccessEntry
from companions.accounts.models.credentials import ApiKey, BrowserSession, Identity, Invitation, Link, Provider
from companions.accounts.models.people import (
    Category,
    DeletedId,
    Organization,
    Person,
    Role,
    default_promotable,
    opaque_id,
)
from companions.accounts.models.webhooks import Delivery, Webhook

__all__ = [
    "AccessEntry",
    "ApiKey",
    "BrowserSession",
    "Category",
    "DeletedId",
    "Delivery",
    "Identity",
    "Invitation",
    "Link",
    "Organization",
    "Person",
    "Provider",
    "Role",
    "Webhook",
    "default_promotable",
    "opaque_id",
]
