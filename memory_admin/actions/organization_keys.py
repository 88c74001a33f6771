"""The keys that reach a whole organization."""

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from companions.accounts import keys
from companions.accounts.authority import Giver
from companions.accounts.models import ApiKey
from companions.errors import NotFound


def keys_in_use(organization_id: int) -> QuerySet[ApiKey]:
    return ApiKey.objects.filter(organization_id=organization_id, person=None, revoked_at=None).select_related("maker")


def revoke_key(organization_id: int, pk: int, *, by: Giver) -> None:
    if not keys.revoke(keys_in_use(organization_id).filter(pk=pk), by=by):
        raise NotFound(_("No such key."))
