"""A link never gives more than its maker can give now, nor more than was asked for."""

import re

import pytest
from django.test import Client

from companions.accounts.keys import issue_key, revoke
from companions.accounts.models import ApiKey, Person, Role
from memory_admin import erasure
from memory_admin.actions.organizations import change_membership, invite, open_invitations
from tests.people import Api
from tests.screens import text_of

JOINING = {"login": "again", "password1": "a long passphrase", "password2": "a long passphrase"}
DOWNFALLS = {
    "demoted": lambda admin: change_membership(admin, role=Role.MEMBER),
    "deactivated": lambda admin: change_membership(admin, is_active=False),
    "deleted": erasure.delete_person,
}


@pytest.mark.parametrize("downfall", DOWNFALLS)
def test_an_invitation_falls_with_its_maker_even_if_made_with_their_key(admin, teammate, downfall):
    organization = admin.organization
    their_key = Api(issue_key(organization, by=admin)[1])
    kept = [invite(organization, role, by=admin)[1] for role in (Role.MEMBER, Role.ORGANIZATION_ADMIN)]
    kept.append(their_key.call("POST", "/invitations", {"role": "organization_admin"})["url"])
    makers = [one["made_by"] for one in their_key.call("GET", "/invitations")["items"]]
    assert makers == [*[{"user": "u-admin", "key": None}] * 2, {"user": None, "key": their_key.key[:10]}]
    assert [Client().get(path).status_code for path in kept] == [200] * 3

    DOWNFALLS[downfall](admin)
    assert [Client().post(path, JOINING).status_code for path in kept] == [404] * 3
    assert not open_invitations(organization.pk)
    assert their_key.send("POST", "/invitations", {"role": "organization_admin"}).status_code == 403
    assert their_key.send("PUT", "/users/u-teammate/membership", {"role": "organization_admin"}).status_code == 403
    assert not their_key.call("PUT", "/users/u-teammate/membership", {"active": False})["active"]


def test_a_platform_admin_who_steps_down_keeps_only_the_invitations_that_they_could_still_make(stranger):
    paths = {role: invite(stranger.organization, role, by=stranger)[1] for role in Role}
    change_membership(stranger, role=Role.ORGANIZATION_ADMIN)
    assert [role for role, path in paths.items() if Client().get(path).status_code == 404] == [Role.PLATFORM_ADMIN]


def test_an_admins_key_does_not_make_them_a_platform_admin(admin):
    their_key = Api(issue_key(admin.organization, by=admin)[1])
    assert their_key.send("PUT", "/users/u-admin/membership", {"role": "platform_admin"}).status_code == 403
    assert their_key.send("POST", "/invitations", {"role": "platform_admin"}).status_code == 403


def test_links_fall_with_the_key_that_made_them(me):
    urls = [me.call("POST", "/sign-in-links")["url"], Api(me.key).call("POST", "/invitations", {})["url"]]
    revoke(ApiKey.objects.all())
    assert [Client().post(url, JOINING).status_code for url in urls] == [404, 404]


@pytest.mark.parametrize(("sent", "kept"), [("Europe/Madrid", "Europe/Madrid"), ("Etc/Unknown", "UTC"), ("", "UTC")])
def test_a_new_account_takes_the_browsers_time_zone(organization, sent, kept):
    Client().post(invite(organization, Role.MEMBER)[1], JOINING | {"timezone": sent})
    assert Person.objects.get().timezone == kept


def test_a_link_to_the_memory_page_opens_it_and_its_steps_and_leads_nowhere_else(me, client):
    me.say("lena", "I live in Lisbon.")
    Person.objects.update(role=Role.PLATFORM_ADMIN, is_staff=True)
    assert me.send("POST", "/sign-in-links", {"pages": "all"}).json()["field"] == "pages"
    page = client.post(me.call("POST", "/sign-in-links", {"pages": "memory"})["url"], follow=True)
    assert "Lisbon" in text_of(page)
    memory = f"/settings/memory/{me.memories()[0]['id']}/"
    elsewhere = "/history/ /chat/ /settings/account/ /settings/account/delete/ /settings/memory/preview/ /admin/"
    for address in [*elsewhere.split(), "/settings/companions/", "/collective/", "/organization/"]:
        assert client.get(address).status_code == 403, address

    def offered(html):
        return set(re.findall(r'<a [^>]*?href="(/[^"]*)"', html))

    for address in offered(page.text + client.get(memory).text):
        assert client.get(address, follow=True).status_code == 200, address
    emptied = client.post(f"{memory}delete/", follow=True)
    assert not me.memories()
    assert {client.get(address, follow=True).status_code for address in offered(emptied.text)} == {200}
