import gc
import os

import pytest
from django.conf import settings as django_settings
from django.utils import translation
from hypothesis import HealthCheck, settings

from companions.accounts.caching import clear_caches
from companions.accounts.models import Person, Role
from companions.conversations.cast import put_companion
from companions.language.encoder import get_encoder
from companions.language.llm.asking import state_of
from companions.language.reader.networks import network_beside, word_network
from memory_admin.actions.organizations import create_organization
from memory_admin.pages import guessing
from tests import services
from tests.people import Someone
from tests.scripted_llm import MODEL, ScriptedLLM

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# At the default, collecting over all that the tests import takes a tenth of their time.
gc.set_threshold(50_000)

CAST = {
    "lena": "companion",
    "marcus": "companion",
    "sofia": "companion",
    "desk": "agent",
    "travel": "agent",
    "doc": "psychologist",
}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("django_db") or {"db", "transactional_db", "live_server"} & set(item.fixturenames):
            item.add_marker("database")
        if "browser" in item.fixturenames:
            item.add_marker("browser")


@pytest.fixture(autouse=True)
def _fresh_caches():
    """Ids are used again after a rollback, and a cache would take the new person for the old."""
    clear_caches()
    guessing.attempts.clear()


@pytest.fixture(autouse=True)
def _default_language():
    """The test client runs in this thread, and leaves the language of its last request active."""
    translation.deactivate()


@pytest.fixture(scope="session")
def encoder():
    loaded = get_encoder(django_settings.ENCODER)
    assert loaded, "the tests need the real encoder, which is fetched once from the hub"
    assert network_beside(loaded) is not word_network(), "and the reader's base model too"
    return loaded


def make_organization(slug):
    organization = create_organization(slug)
    for name, kind in CAST.items():
        put_companion(organization.pk, name, name=name.title(), kind=kind)
    return organization


@pytest.fixture
def organization(db, encoder):
    return make_organization("acme")


@pytest.fixture
def owner(organization):
    return Person.objects.create(organization=organization, user_id="u-owner", login="owner", name="Olivia Owner")


@pytest.fixture
def teammate(organization):
    return Person.objects.create(organization=organization, user_id="u-teammate", login="teammate")


@pytest.fixture
def admin(organization):
    return Person.objects.create(
        organization=organization, user_id="u-admin", login="admin", role=Role.ORGANIZATION_ADMIN
    )


@pytest.fixture
def stranger(db, encoder):
    """A platform admin, but of another organization."""
    other = make_organization("other")
    return Person.objects.create(organization=other, user_id="u-stranger", login="stranger", role=Role.PLATFORM_ADMIN)


@pytest.fixture
def me(owner):
    return Someone(owner)


@pytest.fixture
def llm(settings):
    """A scripted LLM, which the product is set to use."""
    with ScriptedLLM() as server:
        settings.LLM_BASE_URL, settings.LLM_MODEL = server.url, MODEL
        yield server
    state_of.cache_clear()  # A later server may get the same port.


@pytest.fixture(scope="session")
def postgres():
    server = services.Postgres()
    yield server
    server.close()


@pytest.fixture
def redis():
    server = services.Redis()
    yield server
    server.stop()


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)  # It only ends a hang.
    # Playwright's event loop runs in this thread, which Django takes for async code.
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")
        executable = os.environ.get("CHROMIUM") or services.binary("chromium")
        yield playwright.chromium.launch(executable_path=executable, args=["--disable-quic"])


@pytest.fixture
def page(browser):
    """Fails the test on a script error, or anything that the content security policy blocks."""
    context = browser.new_context()
    page, problems = context.new_page(), []
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("console", lambda line: "Content Security Policy" in line.text and problems.append(line.text))
    yield page
    context.close()
    assert not problems
