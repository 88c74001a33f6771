from urllib.parse import urlsplit

from django.test import Client

from companions.accounts.models import Link, Person, Role
from memory_admin.actions.organizations import invite
from tests.people import Someone, settle
from tests.screens import count_queries, link_in, text_of

PASSWORD = {"password1": "a long passphrase", "password2": "a long passphrase"}


def test_a_member_can_neither_see_nor_change_anything(client, owner, teammate):
    link, _ = invite(owner.organization, Role.MEMBER)
    client.force_login(teammate)
    assert client.get("/organization/").status_code == 403
    for path in ("promotable/", f"people/{owner.pk}/", "invitations/", f"invitations/{link.pk}/withdraw/"):
        assert client.post(f"/organization/{path}", {"role": "organization_admin"}).status_code == 403


def test_another_organizations_admin_reaches_nothing_of_ours(client, owner, stranger):
    link, _ = invite(owner.organization, Role.MEMBER)
    client.force_login(stranger)
    page = client.get("/organization/")
    assert "u-owner" not in page.text and not page.context["invitations"]
    assert client.post(f"/organization/people/{owner.pk}/", {"active": "false"}).status_code == 404
    assert client.post(f"/organization/invitations/{link.pk}/withdraw/").status_code == 404


def test_taking_a_category_away_invalidates_its_facts_and_sensitive_cannot_be_added(client, admin, me):
    me.agree("I live in Lisbon.")
    client.force_login(admin)
    assert client.post("/organization/promotable/", {"promotable": ["sensitive"]}).status_code == 422
    client.post("/organization/promotable/", {"promotable": ["style"]})
    settle()
    assert [fact["reason"] for fact in me.facts("invalidated")] == ["not_promotable"]


def test_an_admin_changes_roles_and_deactivates_but_not_themselves_or_upward(client, admin, me, teammate):
    own_key = me.with_personal_key()
    client.force_login(admin)

    def change(pk, **data):
        return client.post(f"/organization/people/{pk}/", data).status_code

    assert change(me.pk, role="organization_admin") == change(me.pk, active="false") == 302
    assert (me.person.role, own_key.send("GET").status_code) == ("organization_admin", 401)
    change(me.pk, active="true")
    assert own_key.send("GET").status_code == 200
    Person.objects.filter(pk=teammate.pk).update(is_staff=True)
    assert change(admin.pk, active="false") == change(teammate.pk, active="false") == 403
    assert change(me.pk, role="platform_admin") == 403
    assert change(me.pk, role="king") == change(me.pk, active="maybe") == 422


def test_an_invitation_is_shown_once_and_makes_one_account(client, admin):
    client.force_login(admin)
    assert client.post("/organization/invitations/", {"role": "platform_admin"}).status_code == 403
    path = urlsplit(client.post("/organization/invitations/", {"role": "member"}).context["new_address"]).path
    page = client.get("/organization/")
    assert "by admin, expires" in text_of(page)
    assert len(page.context["invitations"]) == 1 and path not in page.text
    Client().post(path, {"login": "newcomer", **PASSWORD})
    assert Person.objects.get(login="newcomer").organization == admin.organization
    assert Client().get(path).status_code == 404


def test_a_withdrawn_invitation_no_longer_opens(client, admin):
    link, path = invite(admin.organization, Role.MEMBER)
    client.force_login(admin)
    client.post(f"/organization/invitations/{link.pk}/withdraw/")
    assert Client().get(path).status_code == 404 and not Link.objects.exists()


def test_people_are_searched_and_paged_in_a_constant_number_of_queries(client, admin, owner):
    client.force_login(admin)
    few = count_queries(client, "/organization/")
    Person.objects.bulk_create(Person(organization=admin.organization) for _ in range(30))
    assert count_queries(client, "/organization/") == few
    first = client.get("/organization/")
    assert len(client.get("/organization/", {"cursor": first.context["next"]}).context["members"]) == 7
    assert client.get("/organization/", {"q": "olivia"}).context["members"] == [(owner, True, None)]
    assert client.get("/organization/", {"show": "admins"}).context["members"] == [(admin, False, None)]
    for name in ("q", "show", "cursor"):
        assert client.get("/organization/", {name: "\x00"}).status_code == 422


def test_people_are_found_by_any_words_of_their_name_and_an_exact_id_comes_first(client, admin):
    people = admin.organization.people
    bob = people.create(user_id="ana-7", name="Bob Émile Álvarez", email="bea@example.org")
    ana = people.create(user_id="ana")
    client.force_login(admin)
    for q, expected in {
        **dict.fromkeys(["émile", "EMILE", "alvarez", "Bob Álvarez", "álvarez, bob", "bea@example"], [bob]),
        "ana": [ana, bob],
        "Bob Smith": [],
    }.items():
        assert [row[0] for row in client.get("/organization/", {"q": q}).context["members"]] == expected, q


def test_a_row_links_to_the_persons_facts_if_the_collective_screen_has_them(client, admin, teammate, settings):
    Someone(admin.organization.people.create(user_id="a&b +#é")).agree("I live in Lisbon.")
    Someone(teammate).say("doc", "I live in Porto.")
    client.force_login(admin)
    page = client.get("/organization/")
    assert page.text.count("/collective/?user=") == 1
    assert "Lisbon" in client.get(link_in(page, "1 collective fact")).text
    settings.COLLECTIVE_MEMORY_ENABLED = False
    assert "/collective/?user=" not in client.get("/organization/").text
