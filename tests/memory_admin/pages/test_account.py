import json

import pytest
from django.test import Client
from django.urls import reverse

from companions.accounts.links import issue_link
from companions.accounts.models import BrowserSession, Link, Person
from tests.people import Someone
from tests.screens import count_queries, link_in, signed_in_as, text_of

PAGE = "/settings/account/"
OLD, NEW = "the old long password", "a new long password"
CHOSEN = {"new_password1": NEW, "new_password2": NEW}


@pytest.fixture
def client(owner):
    owner.set_password(OLD)
    owner.save()
    return signed_in_as(owner)


def can_sign_in(login, password):
    return Client().post(reverse("sign-in"), {"username": login, "password": password}).status_code == 302


def test_the_page_shows_the_user_id_and_offers_the_download(client):
    response = client.get(PAGE)
    assert "User id u-owner" in text_of(response)
    download = b"".join(client.get(link_in(response, "Download all my data")).streaming_content)
    assert "u-owner" in json.dumps(json.loads(download))


def test_time_zone_and_language_are_changed_and_checked(client, me):
    assert 'lang="fr"' in client.post(PAGE, {"timezone": "Europe/Paris", "language": "fr"}, follow=True).text
    assert client.post(PAGE, {"timezone": "Mars/Olympus", "language": ""}).status_code == 422
    assert (me.person.timezone, me.person.language) == ("Europe/Paris", "fr")
    client.post(PAGE, {"timezone": "UTC", "language": ""})
    assert me.person.language == ""


def test_changing_the_password_needs_the_old_one_and_ends_other_sessions_and_links(client, owner):
    elsewhere, link = signed_in_as(owner), issue_link(Link.Purpose.PASSWORD, person=owner)[1]
    for old in ("", "wrong"):
        assert client.post(reverse("account-password"), {"old_password": old, **CHOSEN}).status_code == 422
    assert can_sign_in("owner", OLD)

    client.post(reverse("account-password"), {"old_password": OLD, **CHOSEN})
    assert can_sign_in("owner", NEW)
    assert client.get(PAGE).status_code == 200
    assert elsewhere.get(PAGE).status_code == 302
    assert Client().get(link).status_code == 404


def test_guessing_the_password_from_a_signed_in_browser_is_throttled(client):
    def guess(password):
        details = {"login": "thief", "current_password": password}
        return [
            client.post(reverse("account-details"), details).status_code,
            client.post(reverse("account-password"), {"old_password": password, **CHOSEN}).status_code,
        ]

    assert [guess("wrong") for _ in range(5)] == [[422, 422]] * 5
    assert guess(OLD) == [429, 429] and can_sign_in("owner", OLD)


def test_a_strangers_guesses_at_signing_in_do_not_stop_a_change_of_password(client, me):
    assert not any(can_sign_in("owner", guess) for guess in ["wrong"] * 10 + [OLD])
    client.post(reverse("account-password"), {"old_password": OLD, **CHOSEN})
    assert me.person.check_password(NEW)


def test_someone_with_no_password_sets_a_free_login_with_it(organization, teammate):
    client = signed_in_as(Person.objects.create(organization=organization, user_id="u-guest"))
    assert "This login is taken" in text_of(client.post(reverse("account-password"), {"login": "TeamMate", **CHOSEN}))
    weak = {"login": "Guest", "new_password1": "short", "new_password2": "short"}
    assert client.post(reverse("account-password"), weak).status_code == 422
    client.post(reverse("account-password"), {"login": "Guest", **CHOSEN})
    assert can_sign_in("guest", NEW)


def test_the_login_and_e_mail_change_only_with_the_password(client, me, teammate):
    url, details = reverse("account-details"), {"login": "owner", "name": "Liv", "email": ""}
    assert client.post(url, details).status_code == 302
    for change in ({"email": "liv@example.org"}, {"login": "liv"}):
        assert "not your password" in text_of(client.post(url, details | change))
    assert "is taken" in text_of(client.post(url, details | {"login": "Teammate", "current_password": OLD}))
    assert (me.person.login, me.person.name, me.person.email) == ("owner", "Liv", "")

    client.post(url, details | {"login": "Liv", "email": "liv@example.org", "current_password": OLD})
    assert (me.person.login, me.person.email) == ("liv", "liv@example.org")


def test_a_key_is_shown_once_works_as_bound_and_is_revoked_after_a_confirmation(client, owner):
    response = client.post(reverse("account-keys"), {"name": "Phone", "companion": "lena"})
    app = Someone(owner, response.context["secret"])
    assert app.key in response.text
    assert app.key not in client.get(PAGE).text
    assert app.told("lena")
    assert app.send("GET", "/export").status_code == 403

    revoke = link_in(response, "Revoke")
    assert "stops working" in text_of(client.get(revoke))
    assert app.send("GET").status_code == 200
    client.post(revoke)
    assert app.send("GET").status_code == 401


def test_a_bad_key_request_makes_no_key(client, owner):
    assert "longer than 100" in text_of(client.post(reverse("account-keys"), {"name": "x" * 101}))
    assert client.post(reverse("account-keys"), {"companion": "nobody"}).status_code == 404
    assert not owner.keys.exists()


def test_deleting_the_account_needs_the_box_ticked_and_signs_out(client, me):
    me.say("lena", "I live in Lisbon.")
    assert "1 memory" in text_of(client.get(reverse("account-delete")))
    assert client.post(reverse("account-delete")).status_code == 422
    assert me.texts()

    assert "Your account is deleted" in text_of(client.post(reverse("account-delete"), {"sure": "on"}, follow=True))
    assert not Person.objects.exists()
    assert not BrowserSession.objects.exists()


def test_the_only_admin_is_warned_before_leaving(client, admin):
    assert "only admin" in text_of(signed_in_as(admin).get(reverse("account-delete")))
    assert "only admin" not in text_of(client.get(reverse("account-delete")))


def test_queries_do_not_grow_with_keys(client, me):
    few = count_queries(client, PAGE)
    me.with_personal_key()
    me.with_personal_key("lena")
    assert count_queries(client, PAGE) == few


def test_reloading_the_page_with_a_new_key_makes_no_second_one(owner):
    client = signed_in_as(owner)
    form = {"name": "phone", "csrfmiddlewaretoken": str(client.get(reverse("account")).context["csrf_token"])}
    assert [client.post(reverse("account-keys"), form).status_code for _ in range(2)] == [200, 302]
    assert owner.keys.count() == 1
