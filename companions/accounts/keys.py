"""API keys: shown once, then known only by their hash."""

import hashlib
import secrets
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from companions.accounts.models import ApiKey, Organization, Person
from companions.accounts.validation import check_text
from companions.lookups import select_one

# Noting every single use would turn each read into a write.
USE_PRECISION = timedelta(minutes=1)


def digest_of(secret: str) -> str:
    """A fast hash is enough: the secrets are random, and far too long to guess."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def issue_key(
    organization: Organization, *, person: Person | None = None, companion_slug: str = "", name: str = ""
) -> tuple[ApiKey, str]:
    secret = f"{'map' if person else 'mao'}_{secrets.token_urlsafe(32)}"
    key = ApiKey.objects.create(
        organization=organization,
        person=person,
        companion_slug=companion_slug,
        name=check_text("name", name, limit=100, required=False),
        prefix=secret[:10],
        digest=digest_of(secret),
    )
    return key, secret


def find_key(secret: str) -> ApiKey | None:
    key = select_one(ApiKey, "digest = %s", digest_of(secret))
    if key is None or key.revoked_at:
        return None
    if key.person_id:
        key.person = select_one(Person, "id = %s AND is_active", key.person_id)
        if key.person is None:
            return None
    now = timezone.now()
    if not key.last_used_at or now - key.last_used_at > USE_PRECISION:
        ApiKey.objects.filter(pk=key.pk).update(last_used_at=now)
    return key


def revoke(keys: QuerySet[ApiKey]) -> int:
    return keys.filter(revoked_at=None).update(revoked_at=timezone.now())
