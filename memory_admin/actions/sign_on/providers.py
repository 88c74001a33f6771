"""Setting an organization's provider. No page or route leads here: the provider can sign in as anyone linked to it."""

from typing import Any
from urllib.parse import urlsplit

from django.db import transaction

from companions.accounts.access_log import record_setting
from companions.accounts.models import BrowserSession, Organization, Provider
from companions.accounts.validation import check_text
from companions.errors import Invalid, NotFound
from memory_admin.actions.sign_on.accounts import provider_of
from memory_admin.actions.sign_on.protocol import client_for

SETTINGS = ("issuer", "client_id", "scopes", "groups_claim", "admin_groups", "member_groups", "anyone", "required")
LOOPBACK = ("localhost", "127.0.0.1", "::1")
ENDPOINTS = ("authorization_endpoint", "token_endpoint", "jwks_uri")


def set_provider(organization: Organization, given: dict[str, Any]) -> Provider:
    """Changes the fields given. A new issuer has to answer first."""
    provider = provider_of(organization.pk) or Provider(organization=organization)
    changes = {name: value for name, value in given.items() if value != getattr(provider, name)}
    for name, value in changes.items():
        setattr(provider, name, value)
    for name, limit in {"issuer": 500, "client_id": 255, "scopes": 500, "groups_claim": 255}.items():
        check_text(name, getattr(provider, name), limit=limit)
    for text in [provider.client_secret, *provider.admin_groups, *provider.member_groups]:
        check_text("a group or the secret", text, limit=2000, required=False)
    if "openid" not in provider.scopes.split():
        raise Invalid("scopes", "They must include openid.")
    if "issuer" in changes:
        _check_issuer(provider)
    with transaction.atomic():
        provider.save()
        for name, value in changes.items():
            record_setting(organization.pk, f"sso.{name}", value if name in SETTINGS else "(changed)", by=None)
        if provider.required and changes.keys() & {"required", "issuer"}:
            # Whoever came in another way has to come in again.
            BrowserSession.objects.filter(person__organization=organization).delete()
    return provider


def _check_issuer(provider: Provider) -> None:
    from authlib.common.errors import AuthlibBaseError

    try:
        address = urlsplit(provider.issuer)
        if address.scheme != "https" and not (address.scheme == "http" and address.hostname in LOOPBACK):
            raise Invalid("issuer", "Give an https:// address.")
        metadata = client_for(provider).load_server_metadata()
    except (AuthlibBaseError, AttributeError, OSError, ValueError) as error:
        raise Invalid("issuer", f"Its OpenID configuration could not be used: {error}") from None
    if missing := [name for name in ENDPOINTS if not metadata.get(name)]:
        raise Invalid("issuer", f"Its OpenID configuration lacks {', '.join(missing)}.")


@transaction.atomic
def remove_provider(organization: Organization) -> None:
    """People's links are kept, and work again if the same issuer comes back."""
    if not Provider.objects.filter(organization=organization).delete()[0]:
        raise NotFound("This organization has no provider.")
    record_setting(organization.pk, "sso.issuer", "", by=None)
