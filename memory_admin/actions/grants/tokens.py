"""From a consent to a key, and the tokens that stand for it."""

import secrets
from dataclasses import dataclass
from datetime import timedelta

from django.utils import timezone
from django.utils.translation import gettext as _

from companions.accounts import keys
from companions.accounts.locking import locked
from companions.accounts.models import Person
from companions.conversations.cast import add_own_companion, open_companions
from companions.errors import Invalid, NotFound
from memory_admin.actions.access import Caller, caller_for, caller_with
from memory_admin.actions.grants.clients import Client
from memory_admin.actions.grants.models import Grant, Token
from memory_admin.actions.people import issue_personal_key

_PREFIXES = {Token.Kind.CODE: "mac_", Token.Kind.ACCESS: "mat_", Token.Kind.REFRESH: "mar_"}
LIFETIMES = {
    Token.Kind.CODE: timedelta(minutes=5),
    Token.Kind.ACCESS: timedelta(hours=1),
    Token.Kind.REFRESH: timedelta(days=90),
}
NEW_COMPANION = "+new"
"""No slug has a plus."""


@dataclass(frozen=True)
class Pair:
    access: str
    refresh: str


def consent(
    person: Person, client: Client, *, companion: str, site: str | None, redirect_uri: str, code_challenge: str
) -> str:
    """Returns the code. `companion` is a slug, or `NEW_COMPANION` for one of their own, named after the app."""
    name = client.name or site or "MCP"
    with locked(person):
        if companion == NEW_COMPANION:
            companion = add_own_companion(person, name=name[:100]).slug
        elif companion not in (one.slug for one in open_companions(person)):
            raise Invalid("companion", _("Choose the companion that the app speaks as."))
        _drop_ended_grants(person)
        grant = person.grants.create(
            key_name=(f"{name} ({site})" if site and client.name else name)[:100],
            companion_slug=companion,
            client_digest=client.digest,
            redirect_uri=redirect_uri,
            code_challenge=code_challenge,
        )
        return _issue(grant, Token.Kind.CODE)


def find_token(secret: str, kind: str) -> Token | None:
    """Spent or not, unless it has expired or its key is revoked."""
    in_time = Token.objects.filter(kind=kind, expires_at__gt=timezone.now(), grant__key__revoked_at=None)
    return in_time.select_related("grant__key").filter(digest=keys.digest_of(secret)).first()


def exchange(token: Token) -> Pair | None:
    """Spends a code or a refresh token. If it was spent before, two parties hold it, and so the grant is ended."""
    try:
        with locked(person := token.grant.person):
            grant = person.grants.filter(pk=token.grant_id, key__revoked_at=None, person__is_active=True).first()
            if grant is None:
                return None
            if not grant.tokens.filter(pk=token.pk, spent=False).update(spent=True):
                end_grant(grant)
                return None
            if grant.key_id is None:
                grant.key = issue_personal_key(person, name=grant.key_name, companion=grant.companion_slug)[0]
                grant.save(update_fields=["key"])
            grant.tokens.filter(expires_at__lte=timezone.now()).delete()
            return Pair(_issue(grant, Token.Kind.ACCESS), _issue(grant, Token.Kind.REFRESH))
    except (NotFound, Person.DoesNotExist):
        return None  # The companion or the person was deleted meanwhile.


def end_grant(grant: Grant) -> None:
    with locked(grant.person):
        keys.revoke(grant.person.keys.filter(grant=grant))
        Grant.objects.filter(pk=grant.pk).delete()


def caller_for_key_or_token(secret: str) -> Caller | None:
    """Only MCP takes a token, since that is all that the person agreed to."""
    if not secret.startswith(_PREFIXES[Token.Kind.ACCESS]):
        return caller_for(secret)
    token = find_token(secret, Token.Kind.ACCESS)
    return caller_with(keys.use_key(token.grant.key)) if token else None


def _issue(grant: Grant, kind: Token.Kind) -> str:
    secret = _PREFIXES[kind] + secrets.token_urlsafe(32)
    grant.tokens.create(kind=kind, digest=keys.digest_of(secret), expires_at=timezone.now() + LIFETIMES[kind])
    return secret


def _drop_ended_grants(person: Person) -> None:
    """The keys of those that lapsed are revoked, so that the account page lists only what still works."""
    lasting = person.grants.filter(key__revoked_at=None, tokens__expires_at__gt=timezone.now())
    for grant in person.grants.exclude(pk__in=lasting.values("pk")):
        end_grant(grant)
