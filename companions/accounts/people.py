"""Finding and creating people, and their own settings."""

import functools
import zoneinfo

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.utils.translation import gettext as _

from companions.accounts.locking import locked, raise_counter
from companions.accounts.models import Person
from companions.accounts.validation import check_id
from companions.errors import Invalid, NotFound
from companions.lookups import select


def find_person(organization_id: int, user_id: str, *, create: bool = False) -> Person:
    if found := select(Person, "organization_id = %s AND user_id = %s", organization_id, check_id("user", user_id)):
        return found[0]
    if not create:
        raise NotFound(_("No such person."))
    defaults = {"password": make_password(None)}
    return Person.objects.get_or_create(organization_id=organization_id, user_id=user_id, defaults=defaults)[0]


@functools.cache
def time_zones() -> list[str]:
    return sorted(zoneinfo.available_timezones() - {"localtime", "Factory"})


def change_settings(
    person: Person, *, memory_enabled: bool | None = None, timezone: str | None = None, language: str | None = None
) -> None:
    if timezone is not None and timezone not in time_zones():
        raise Invalid("timezone", _("Give the name of a time zone, such as Europe/Madrid."))
    if language and language not in dict(settings.LANGUAGES):
        raise Invalid("language", _("Choose en, es or fr."))
    given = {"memory_enabled": memory_enabled, "timezone": timezone, "language": language}
    changes = {name: value for name, value in given.items() if value is not None}
    with locked(person):
        if memory_enabled is not None and memory_enabled != person.memory_enabled:
            raise_counter(person, "epoch")
        for name, value in changes.items():
            setattr(person, name, value)
        person.save(update_fields=changes)
