"""Whom a key reaches. Every door that takes a key starts here."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from companions.accounts.keys import find_key
from companions.accounts.models import ApiKey, Person
from companions.accounts.people import find_person
from companions.accounts.throttling import Buckets
from companions.conversations.cast import companions_of, find_cast, find_companion, organization_companions
from companions.conversations.models import Companion
from companions.errors import Forbidden, NotFound, TooMany
from memory_admin.context import Audience, audience_for

_requests = Buckets()


@dataclass(frozen=True)
class Caller:
    key: ApiKey

    @property
    def bound(self) -> str:
        """The slug of the one companion whose view this key gets, or blank."""
        return self.key.companion_slug

    def organization_id(self) -> int:
        """For what concerns the whole organization."""
        if self.key.person_id:
            raise Forbidden(_("This needs an organization key."))
        return self.key.organization_id

    def person(self, user_id: str, *, create: bool = False) -> Person:
        """For what a companion's view allows too. With a personal key, `me` stands for its person."""
        if self.key.person is None:
            return find_person(self.key.organization_id, user_id, create=create)
        if user_id not in (self.key.person.user_id, "me"):
            raise NotFound(_("No such person."))
        return self.key.person

    @contextmanager
    def person_or_newcomer(self, user_id: str) -> Iterator[Person]:
        """Someone who is created here stays only if the block succeeds. For the others it opens no transaction."""
        with ExitStack() as stack:
            try:
                person = self.person(user_id)
            except NotFound:
                stack.enter_context(transaction.atomic())
                person = self.person(user_id, create=True)
            yield person

    def owner(self, user_id: str, *, create: bool = False) -> Person:
        """For what only the person, or their host app, may do."""
        person = self.person(user_id, create=create)
        if self.bound:
            raise Forbidden(_("This key is bound to one companion, and gets only that companion's view."))
        return person

    def companions(self, person: Person | None = None) -> QuerySet[Companion]:
        """Those of the organization, and of the person if one is given, that this key is shown."""
        known = companions_of(person) if person else organization_companions(self.key.organization_id)
        return known.filter(slug=self.bound) if self.bound else known

    def companion(self, person: Person, slug: str) -> Companion:
        self._check_bound([slug])
        return find_companion(person, slug)

    def cast(self, person: Person, slugs: list[str]) -> list[Companion]:
        # A bound key that could name a group could invent the second witness.
        self._check_bound(slugs)
        return find_cast(person, slugs)

    def view(self, person: Person) -> Audience | None:
        """What the bound companion may be told, or None for a key that sees everything."""
        return audience_for(person, find_companion(person, self.bound)) if self.bound else None

    def _check_bound(self, slugs: list[str]) -> None:
        if self.bound and set(slugs) != {self.bound}:
            raise Forbidden(_("This key is bound to another companion."))


def caller_for(secret: str) -> Caller | None:
    """None for a key that is unknown or revoked. Raises `TooMany` for one that is over its rate."""
    return caller_with(find_key(secret))


def caller_with(key: ApiKey | None) -> Caller | None:
    if key is None:
        return None
    a_minute = settings.PERSONAL_KEY_RATE if key.person_id else settings.ORGANIZATION_KEY_RATE
    if wait := _requests.take(key.digest, burst=a_minute, a_minute=a_minute):
        raise TooMany(_("This key is over its limit of %(rate)s requests a minute.") % {"rate": a_minute}, wait)
    return Caller(key)
