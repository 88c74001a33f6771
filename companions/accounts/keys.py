"""API keys: shown once, then known only by their hash."""

import hashlib
import secrets
from contextlib import suppress
from datetime import datetime, timedelta

from django.db import Error, transaction
from django.db.models import QuerySet
from django.utils import timezone

from companions.accounts.access_log import Action, record
from companions.accounts.authority import Giver
from companions.accounts.models import ApiKey, Organization, Person
from companions.accounts.validation import check_text
from companions.impatience import without_waiting
from companions.lookups import select_one

# Noting every single use would turn each read into a write.
USE_PRECISION = timedelta(minutes=1)
ORGANIZATION_PREFIX, PERSONAL_PREFIX = "mao_", "map_"

_unnoted_uses: dict[str, datetime] = {}


def digest_of(secret: str) -> str:
    """A fast hash is enough: the secrets are random, and far too long to guess."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


@transaction.atomic
def issue_key(
    organization: Organization,
    *,
    person: Person | None = None,
    companion_slug: str = "",
    name: str = "",
    by: Giver = None,
) -> tuple[ApiKey, str]:
    """Without `by`, a personal key was asked for by its person, and an organization's by the operator."""
    by = by or person
    secret = (PERSONAL_PREFIX if person else ORGANIZATION_PREFIX) + secrets.token_urlsafe(32)
    key = ApiKey.objects.create(
        organization=organization,
        person=person,
        companion_slug=companion_slug,
        name=check_text("name", name, limit=100, required=False),
        prefix=secret[:10],
        digest=digest_of(secret),
        from_operator=by.from_operator if isinstance(by, ApiKey) else by is None,
        maker=by.maker if isinstance(by, ApiKey) else by,
    )
    record(Action.KEY_CREATED, organization.pk, by=by, person=person, key=key)
    return key, secret


def find_key(secret: str) -> ApiKey | None:
    return use_key(select_one(ApiKey, "digest = %s", digest_of(secret)))


def use_key(key: ApiKey | None) -> ApiKey | None:
    """Notes the use. None if it is revoked, or its person is deactivated."""
    if key is None or key.revoked_at:
        return None
    if key.person_id:
        key.person = select_one(Person, "id = %s AND is_active", key.person_id)
        if key.person is None:
            return None
    now = timezone.now()
    if not key.last_used_at or now - key.last_used_at > USE_PRECISION:
        _unnoted_uses[key.digest] = now
    _note_uses()
    return key


def _note_uses() -> None:
    """While the database is busy or full, they are left for a later request."""
    with suppress(Error):
        for digest, at in _unnoted_uses.copy().items():
            with without_waiting():
                ApiKey.objects.filter(digest=digest).exclude(last_used_at__gt=at).update(last_used_at=at)
                _unnoted_uses.pop(digest, None)


@transaction.atomic
def revoke(keys: QuerySet[ApiKey], *, by: Giver = None) -> int:
    """`by` as for `issue_key`."""
    in_use = list(keys.filter(revoked_at=None).select_related("person"))
    for key in in_use:
        record(Action.KEY_REVOKED, key.organization_id, by=by or key.person, person=key.person, key=key)
    return ApiKey.objects.filter(pk__in=[key.pk for key in in_use]).update(revoked_at=timezone.now())
