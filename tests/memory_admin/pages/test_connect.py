import re

from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from companions.accounts.guards import OWN_PAGES_ONLY
from companions.conversations.cast import put_own_companion
from memory_admin.actions.access import caller_for

KEY = re.compile(r"map_[\w-]{40,}")


def test_a_new_key_is_bound_filled_in_everywhere_and_shown_once(client, owner):
    client.force_login(owner)
    page = client.post(reverse("connect"), {"companion": "desk", "name": "Editor"}).text
    [secret] = set(KEY.findall(page))
    key = caller_for(secret).key
    assert (key.person, key.companion_slug, key.name) == (owner, "desk", "Editor") and "YOUR_KEY" not in page
    again = client.get(reverse("connect")).text
    assert "YOUR_KEY" in again and not KEY.search(again) and "no LLM yet" in again


def test_nobody_connects_to_someone_elses_companion(client, owner, teammate, stranger):
    put_own_companion(owner, "pip", name="<b>Pip</b>")
    for other in (teammate, stranger):
        client.force_login(other)
        assert "Pip" not in client.get(reverse("connect")).text
        assert client.post(reverse("connect"), {"companion": "pip"}).status_code == 404
        assert not other.keys.exists()
    client.force_login(owner)
    assert "&lt;b&gt;Pip" in client.get(reverse("connect")).text


def test_a_visitor_and_a_host_apps_link_get_no_key(client, owner):
    assert client.post(reverse("connect"), {"companion": "lena"}).status_code == 302
    client.force_login(owner)
    session = client.session
    session[OWN_PAGES_ONLY] = True
    session.save()
    assert client.post(reverse("connect"), {"companion": "lena"}).status_code == 403
    assert not owner.keys.exists()


def test_more_companions_cost_no_more_queries(client, owner, django_assert_num_queries):
    client.force_login(owner)
    with CaptureQueriesContext(connection) as few:
        client.get(reverse("connect"))
    count = len(few)
    for number in range(5):
        put_own_companion(owner, f"own-{number}", name="Own")
    with django_assert_num_queries(count):
        client.get(reverse("connect"))


def test_the_default_companion_is_one_that_learns_and_never_a_psychologist(client, owner):
    def chosen():
        return getattr(client.get(reverse("connect")).context["companion"], "slug", None)

    client.force_login(owner)
    ours = owner.organization.companions
    ours.filter(slug="lena").update(fiction=True)
    assert chosen() == "marcus"
    ours.exclude(kind="psychologist").update(retired=True)
    assert chosen() is None and client.post(reverse("connect")).status_code == 200 and not owner.keys.exists()
    assert "make no memory" in client.get(reverse("connect"), {"companion": "doc"}).text
    assert client.post(reverse("connect"), {"companion": "marcus"}).status_code == 404
