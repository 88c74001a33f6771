from datetime import UTC, datetime

import pytest

from companions.accounts.caching import clear_caches
from companions.accounts.locking import locked
from companions.accounts.models import Organization, Person
from companions.conversations.cast import put_companion
from companions.conversations.log import Line, store_lines
from companions.conversations.search import index_lines, search
from companions.language.encoder import DEFAULT_ENCODER, get_encoder
from companions.language.reranker import DEFAULT_RERANKER

NOW = datetime(2026, 3, 10, 12, tzinfo=UTC)


class Log:
    """One person's log. Every call reads their row afresh, as a request or another process would."""

    def __init__(self, organization, user_id):
        self.pk = Person.objects.create(organization=organization, user_id=user_id, language="en").pk
        self.cast = [put_companion(organization.pk, "ada", name="Ada", kind="companion")]

    @property
    def person(self):
        return Person.objects.get(pk=self.pk)

    def say(self, *texts, at="2026-01-05T10:00", conversation="c", role="user", index=True, imported=False, **more):
        lines = [Line(role, text, at=datetime.fromisoformat(at).replace(tzinfo=UTC), **more) for text in texts]
        with locked(self.person) as person:
            stored = store_lines(person, conversation=conversation, cast=self.cast, lines=lines, imported=imported)
        if index:
            self.index()
        return stored.new[0]

    def index(self):
        while index_lines(self.person):
            pass

    def search(self, query, *, limit=10, person=None, **more):
        return search(person or self.person, query, limit=limit, now=NOW, **more)

    def found(self, query, **more):
        """Texts, best first."""
        return [hit.message.text for hit in sorted(self.search(query, **more).hits, key=lambda hit: hit.rank)]


@pytest.fixture
def new_log(db, settings):
    settings.ENCODER, settings.RERANKER = DEFAULT_ENCODER, DEFAULT_RERANKER
    assert get_encoder()
    clear_caches()
    organization = Organization.objects.create(slug="searchers", name="Searchers")
    return lambda user_id: Log(organization, user_id)


@pytest.fixture
def log(new_log):
    return new_log("ines")
