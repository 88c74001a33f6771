"""OpenID Connect's code flow with PKCE. Authlib checks the state, and the ID token's signature and claims."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext as _

from companions.accounts.models import Provider
from companions.accounts.validation import MAX_ID, SLUG
from companions.errors import Forbidden, Refusal, Unavailable
from companions.language.characters import UNSTORABLE
from memory_admin.actions.addresses import absolute_url

log = logging.getLogger(__name__)
TIMEOUT_SECONDS = 10
# A sign-in that was left half done on a shared computer must not wait long for the next person.
SECONDS_TO_COME_BACK = 600


@dataclass(frozen=True)
class Visitor:
    """Whom the provider vouches for."""

    subject: str
    name: str
    verified_email: str
    groups: frozenset[str]


def callback_url(provider: Provider, request: HttpRequest | None = None) -> str:
    """One for each organization, so that one provider's answer cannot pass for another's."""
    return absolute_url(reverse("sign-on-callback", args=[provider.organization.slug]), request)


def client_for(provider: Provider) -> Any:
    from authlib.integrations.django_client import OAuth  # A server without a provider never pays for importing it.

    client = OAuth().register(
        f"provider{provider.pk}",
        issuer=provider.issuer,
        server_metadata_url=f"{provider.issuer.rstrip('/')}/.well-known/openid-configuration",
        client_id=provider.client_id,
        client_secret=provider.client_secret or None,
        client_kwargs={"scope": provider.scopes, "code_challenge_method": "S256", "default_timeout": TIMEOUT_SECONDS},
    )
    client.framework.expires_in = SECONDS_TO_COME_BACK
    return client


def begin(request: HttpRequest, provider: Provider, intent: dict[str, Any], *, ask_again: bool = False) -> str:
    """Where to send the browser. `intent` stays in its session. With `ask_again`, an open session there is no use."""
    client, back = client_for(provider), callback_url(provider, request)
    with _talking_to(provider):
        started = client.create_authorization_url(back, **({"prompt": "login"} if ask_again else {}))
    address: str = started.pop("url")
    client.save_authorize_data(request, redirect_uri=back, intent=intent, **started)
    return address


def finish(request: HttpRequest, provider: Provider) -> tuple[Visitor, dict[str, Any]]:
    """Who came back, and the intent that they left with."""
    client = client_for(provider)
    started = client.framework.get_state_data(request.session, request.GET.get("state"))
    if started is None:
        raise Refusal(_("This sign-in has expired, or was begun in another browser. Start again."))
    with _talking_to(provider):
        token = client.authorize_access_token(request)
        claims = token["userinfo"]  # Those of the ID token.
        lacks_groups = (provider.admin_groups or provider.member_groups) and _groups(provider, claims) is None
        if (lacks_groups or "name" not in claims) and "userinfo_endpoint" in client.server_metadata:
            claims = {**client.userinfo(token=token), **claims}
        return _visitor(provider, claims), started["intent"]


@contextmanager
def _talking_to(provider: Provider) -> Iterator[None]:
    from authlib.common.errors import AuthlibBaseError

    try:
        yield
    except OSError as error:
        log.warning("The provider of %s did not answer (%s).", provider.organization.slug, type(error).__name__)
        raise Unavailable(_("Your organization's sign-in service did not answer. Try again in a moment.")) from None
    except (AuthlibBaseError, KeyError, TypeError, ValueError) as error:
        code = str(getattr(error, "error", ""))
        cause = code if SLUG.fullmatch(code) else type(error).__name__
        log.warning("Single sign-on failed for %s (%s).", provider.organization.slug, cause)
        message = _("Your organization's sign-in service did not confirm who you are (%(cause)s).")
        raise Forbidden(message % {"cause": cause}) from None


def _visitor(provider: Provider, claims: dict[str, Any]) -> Visitor:
    subject = claims["sub"]
    if not subject or subject != _text(subject, MAX_ID):
        raise ValueError("the subject cannot be stored as it is")
    email = _text(claims.get("email"), 254) if claims.get("email_verified") is True else ""
    name = _text(claims.get("name") or claims.get("preferred_username"), 200)
    return Visitor(subject, name, email, _groups(provider, claims) or frozenset())


def _text(value: object, limit: int) -> str:
    return UNSTORABLE.sub("", value)[:limit] if isinstance(value, str) else ""


def _groups(provider: Provider, claims: dict[str, Any]) -> frozenset[str] | None:
    """The claim's name may be a URL, with dots of its own, or a path such as `realm_access.roles`."""
    value: Any = claims
    for name in [provider.groups_claim] if provider.groups_claim in claims else provider.groups_claim.split("."):
        value = value.get(name) if isinstance(value, dict) else None
    if value is None:
        return None
    return frozenset(group for group in (value if isinstance(value, list) else [value]) if isinstance(group, str))
