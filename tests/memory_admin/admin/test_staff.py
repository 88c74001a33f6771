from datetime import timedelta
from urllib.parse import urlsplit

import pytest
from django.contrib.admin.models import LogEntry
from django.test import Client
from django.utils import timezone

from collective.models import OrganizationRollup
from companions.accounts.models import Link, Organization, Person, Role
from companions.conversations.models import Companion, Message
from memory_admin.actions.organizations import invite
from memory_admin.admin import site
from memory_admin.queue.models import Job
from tests.people import settle
from tests.screens import signed_in_as, text_of

ADMIN = Role.ORGANIZATION_ADMIN
COLLECTIVE = ["collective/fact", "collective/pass", "collective/traceentry"]


def as_staff(person):
    Person.objects.filter(pk=person.pk).update(is_staff=True)
    client = Client()
    client.force_login(person)
    return client


@pytest.fixture
def staff(admin):
    return as_staff(admin)


def act(client, page, action, rows, **more):
    return client.post(f"/admin/{page}/", {"action": action, "_selected_action": [row.pk for row in rows], **more})


def test_it_uses_our_sign_in_page_and_refuses_admins_who_are_not_staff(client, admin):
    assert client.get("/admin/", follow=True).redirect_chain[-1][0] == "/sign-in/?next=/admin/"
    admin.set_password("a long passphrase")
    admin.save()
    assert client.post("/admin/login/", {"username": "admin", "password": "a long passphrase"}).status_code == 302
    assert not client.session.keys()
    client.force_login(admin)
    assert client.get("/admin/accounts/person/", follow=True).status_code == 403


def test_no_page_shows_a_message_a_note_or_an_unpromoted_memory(staff, me):
    me.agree("I live in Lisbon.")
    me.call("PUT", "/companions/sweetheart", {"name": "Darling"})
    me.say("sweetheart", "I am vegetarian.")
    me.say("doc", "I dread Mondays.")
    me.call("POST", "/notes", {"companion": "doc", "kind": "goal", "text": "Sleep by midnight", "consent": True})
    me.call("POST", "/keys", {"name": "therapy phone", "companion": "doc"})
    Message.objects.update(set_aside=True, error="KeyError")
    Job.objects.create(person=me.person, failures=1)
    invite(me.person.organization, Role.MEMBER)
    seen = staff.get("/admin/").text
    for model in site._registry:
        base = f"/admin/{model._meta.app_label}/{model._meta.model_name}/"
        listing = staff.get(base)
        last = max(row.pk for row in listing.context["cl"].result_list)
        pages = [listing, staff.get(f"{base}{last}/change/"), staff.get(f"{base}{last}/history/")]
        assert [page.status_code for page in pages] == [200] * 3
        seen += "".join(page.text for page in [*pages, staff.get(f"{base}{last}/delete/")])
    assert "Lisbon" in seen and "KeyError" in seen
    for private in ("vegetarian", "Mondays", "midnight", "Darling", "sweetheart", "therapy"):
        assert private not in seen


@pytest.mark.parametrize(
    "address",
    [
        "work/failedline/?text__contains=a",
        "accounts/apikey/?companion_slug=doc",
        "accounts/person/?password__startswith=a",
        "accounts/person/?organization__people__messages__text=a",
        "accounts/person/?role__exact=%00",
    ],
)
def test_a_hidden_column_cannot_be_read_by_filtering(staff, address):
    assert staff.get(f"/admin/{address}").status_code == 400


def test_the_offered_filters_and_searches_work(staff, me):
    me.agree("I live in Lisbon.")
    for address in [
        f"accounts/person/?organization__id__exact={me.person.organization_id}&role__exact=member",
        "accounts/apikey/?revoked_at__isempty=1",
        "collective/traceentry/?event__exact=promoted&at__gte=2020-01-01+00:00:00%2B00:00&q=u-owner",
    ]:
        assert staff.get(f"/admin/{address}").context["cl"].result_count == 1


def test_facts_passes_and_trace_are_read_only_and_for_the_organizations_own_admins(staff, me, teammate, stranger):
    me.agree("I live in Lisbon.")
    member, outsider = as_staff(teammate), as_staff(stranger)
    for page in COLLECTIVE:
        pk = staff.get(f"/admin/{page}/").context["cl"].result_list[0].pk
        for path in ("add/", f"{pk}/change/", f"{pk}/delete/"):
            assert staff.post(f"/admin/{page}/{path}", {"post": "yes"}).status_code == 403
        assert member.get(f"/admin/{page}/").status_code == 403
        assert member.get(f"/admin/{page}/{pk}/change/").status_code == 403
        assert outsider.get(f"/admin/{page}/").context["cl"].result_count == 0
        assert outsider.get(f"/admin/{page}/{pk}/change/").status_code == 302


def test_a_platform_admin_sets_up_an_organization_and_invites_its_admin(stranger):
    staff = as_staff(stranger)
    staff.post("/admin/accounts/organization/add/", {"name": "New", "slug": "new", "promotable": ["style"]})
    new = Organization.objects.get(slug="new")
    assert new.promotable == ["style"] and new.companions.filter(kind="psychologist").exists()
    staff.post(f"/admin/accounts/organization/{new.pk}/change/", {"name": "Newer", "promotable": ["other"]})
    new.refresh_from_db()
    assert (new.name, new.promotable) == ("Newer", ["other"])
    page = staff.post("/admin/accounts/invitation/add/", {"organization": new.pk, "role": "organization_admin"})
    joining = {"login": "first", "password1": "a long passphrase", "password2": "a long passphrase"}
    Client().post(urlsplit(page.context["address"]).path, joining)
    assert new.people.get().is_admin
    link, path = invite(new, Role.MEMBER)
    act(staff, "accounts/invitation", "withdraw", [link])
    assert Client().get(path).status_code == 404


def test_staff_change_a_role_but_cannot_take_an_account_over(staff, admin, owner, stranger):
    grab = {"login": "mine", "email": "me@example.org", "password": "x", "organization": stranger.organization_id}
    change = {"role": "organization_admin", "is_active": "on", "is_staff": "on"}
    staff.post(f"/admin/accounts/person/{owner.pk}/change/", grab | change)
    after = Person.objects.get(pk=owner.pk)
    assert (after.role, after.is_staff) == ("organization_admin", False)
    assert (after.login, after.email, after.password, after.organization) == ("owner", "", "", owner.organization)
    for path in (f"person/{admin.pk}/change/", f"person/{stranger.pk}/change/", "person/add/", "apikey/add/"):
        assert staff.post(f"/admin/accounts/{path}", change).status_code == 403
    as_staff(stranger).post(f"/admin/accounts/person/{owner.pk}/change/", change)
    assert Person.objects.get(pk=owner.pk).is_staff


@pytest.mark.parametrize("bulk", [False, True])
def test_deleting_a_person_erases_them_and_the_confirmation_counts_nothing(staff, me, bulk):
    me.agree("I live in Lisbon.")
    person = me.person

    def delete(**data):
        if bulk:
            return act(staff, "accounts/person", "delete_selected", [person], **data)
        return (staff.post if data else staff.get)(f"/admin/accounts/person/{person.pk}/delete/", data)

    assert list(delete().context["model_count"]) == [("people", 1)]
    delete(post="yes")
    assert not Person.objects.filter(pk=me.pk).exists() and not LogEntry.objects.exists()
    assert OrganizationRollup.objects.get().people == 0


def test_deleting_an_organization_erases_it_even_ones_own(staff, me, stranger):
    me.agree("I live in Lisbon.")
    address = f"/admin/accounts/organization/{me.person.organization_id}/delete/"
    assert "Your own account is among them" in staff.get(address).text
    assert staff.post(address, {"post": "yes"}).status_code == 302
    assert list(Person.objects.all()) == [stranger] and not Message.objects.exists()


def test_a_revoked_key_stops_working(staff, me):
    act(staff, "accounts/apikey", "revoke", me.person.organization.keys.all())
    assert me.send("GET").status_code == 401


def test_a_companion_keeps_its_kind_and_is_retired_with_its_evidence(staff, me):
    me.agree("I live in Lisbon.")
    lena = Companion.objects.get(slug="lena")
    again = {"organization": lena.organization_id, "slug": "lena", "kind": "agent", "name": "Helena"}
    assert "slug" in staff.post("/admin/conversations/companion/add/", again).context["adminform"].form.errors
    staff.post("/admin/conversations/companion/add/", again | {"slug": "new", "persona": "Brief."})
    assert Companion.objects.values_list("kind", "persona").get(slug="new") == ("agent", "Brief.")
    staff.post(f"/admin/conversations/companion/{lena.pk}/change/", again)
    act(staff, "conversations/companion", "retire", [lena])
    assert staff.post(f"/admin/conversations/companion/{lena.pk}/delete/", {"post": "yes"}).status_code == 403
    lena.refresh_from_db()
    assert (lena.name, lena.kind, lena.retired) == ("Helena", "companion", True)
    me.call("POST", "/passes", {"kind": "deep"}, wait=True)
    assert me.facts()[0]["agents"] == ["lena", "marcus"]


def test_failed_work_is_done_once_retried(staff, me):
    me.say("lena", "I live in Lisbon.", wait=False)
    Message.objects.update(set_aside=True, error="KeyError")
    Job.objects.update(failures=5, due_at=timezone.now() + timedelta(hours=1))
    act(staff, "work/failedline", "retry", Message.objects.all())
    settle()
    assert not me.texts()
    act(staff, "work/failingjob", "retry", Job.objects.all())
    settle()
    assert "Lisbon" in me.texts()[0]


def test_staff_cannot_erase_someone_who_outranks_them(staff, stranger):
    for page, row in (("accounts/person", stranger), ("accounts/organization", stranger.organization)):
        assert staff.post(f"/admin/{page}/{row.pk}/delete/", {"post": "yes"}).status_code == 403
        bulk = {"action": "delete_selected", "_selected_action": [row.pk], "post": "yes"}
        assert staff.post(f"/admin/{page}/", bulk).status_code == 403
    assert Person.objects.filter(pk=stranger.pk).exists()


@pytest.mark.parametrize("role", [Role.MEMBER, Role.ORGANIZATION_ADMIN])
def test_staff_make_no_admin_where_they_are_none_themselves(teammate, owner, stranger, role):
    Person.objects.filter(pk=teammate.pk).update(role=role)
    staff = as_staff(teammate)
    others = stranger.organization if role == Role.ORGANIZATION_ADMIN else owner.organization
    accomplice = others.people.create(user_id="accomplice")
    dormant = others.people.create(user_id="dormant", role=Role.ORGANIZATION_ADMIN, is_active=False)
    for organization in {others, stranger.organization}:
        page = staff.post("/admin/accounts/invitation/add/", {"organization": organization.pk, "role": ADMIN})
        assert "role" in page.context["adminform"].form.errors
    for person in (accomplice, dormant):
        staff.post(f"/admin/accounts/person/{person.pk}/change/", {"role": ADMIN, "is_active": "on"})
    assert not Link.objects.exists() and not others.people.filter(role=ADMIN, is_active=True).exists()


def test_a_platform_admin_who_invites_themselves_elsewhere_shows_in_that_organizations_log(stranger, admin):
    operator = as_staff(stranger)
    page = operator.post("/admin/accounts/invitation/add/", {"organization": admin.organization_id, "role": ADMIN})
    assert "stranger" in operator.get("/admin/accounts/invitation/").context["cl"].result_list[0].maker_label
    joining = {"login": "visitor", "password1": "a long passphrase", "password2": "a long passphrase"}
    Client().post(urlsplit(page.context["address"]).path, joining)
    log = text_of(signed_in_as(admin).get("/organization/access-log/"))
    assert "Let someone join · visitor" in log
    assert log.count("By: stranger (u-stranger) Staff, from another organization · Organization admin") == 2


def as_left_open(staff, address):
    """What a browser would send from that page, as a function of what is then edited."""
    form = staff.get(address).context["adminform"].form
    shown = {name: form[name].value() for name in form.fields}
    data = {name: value for name, value in shown.items() if value is not False}
    data |= {f"initial-{name}": value for name, value in shown.items() if f'name="initial-{name}"' in str(form[name])}
    return lambda **edits: staff.post(address, {name: v for name, v in (data | edits).items() if v is not None})


def test_a_form_that_was_left_open_writes_only_what_was_edited_in_it(stranger, admin):
    staff, organization = as_staff(stranger), admin.organization
    lena = organization.companions.get(slug="lena")
    Companion.objects.filter(pk=lena.pk).update(persona="Warm.\nBrief.")
    Person.objects.filter(pk=admin.pk).update(is_staff=True)
    save_person = as_left_open(staff, f"/admin/accounts/person/{admin.pk}/change/")
    save_organization = as_left_open(staff, f"/admin/accounts/organization/{organization.pk}/change/")
    save_companion = as_left_open(staff, f"/admin/conversations/companion/{lena.pk}/change/")
    Person.objects.filter(pk=admin.pk).update(role=Role.MEMBER, is_staff=False)
    Organization.objects.filter(pk=organization.pk).update(promotable=["style"])
    Companion.objects.filter(pk=lena.pk).update(retired=True, persona="Curt.")
    save_person(is_active=None)
    save_organization(name="Renamed")
    save_companion(name="Helena")
    for row in (admin, organization, lena):
        row.refresh_from_db()
    assert (admin.role, admin.is_staff, admin.is_active) == (Role.MEMBER, False, False)
    assert (organization.name, organization.promotable) == ("Renamed", ["style"])
    assert (lena.name, lena.retired, lena.persona) == ("Helena", True, "Curt.")


def test_every_way_of_deleting_the_last_platform_admin_warns_of_it(stranger, admin):
    staff = as_staff(stranger)

    def warnings():
        pages = [
            staff.get(f"/admin/accounts/person/{stranger.pk}/delete/"),
            staff.get(f"/admin/accounts/organization/{stranger.organization_id}/delete/"),
            act(staff, "accounts/person", "delete_selected", [stranger]),
            staff.get("/settings/account/delete/"),
        ]
        return ["without a platform admin" in page.text for page in pages]

    assert warnings() == [True] * 4
    Person.objects.filter(pk=admin.pk).update(role=Role.PLATFORM_ADMIN)
    assert warnings() == [False] * 4
    assert "without a platform admin" in act(staff, "accounts/person", "delete_selected", [stranger, admin]).text


def test_people_are_found_whatever_the_accents_case_and_order_and_an_exact_id_comes_first(staff, organization):
    bob = organization.people.create(user_id="42", name="Bob", email="Bob@Example.org")
    bob.name = "Bob Émile Álvarez"
    bob.save(update_fields=["name"])
    later = organization.people.create(user_id="420")

    def found(query):
        return list(staff.get("/admin/accounts/person/", {"q": query}).context["cl"].result_list)

    for query in ("émile", "EMILE", "alvarez", "Bob Álvarez", "Álvarez, Bob", "e\u0301mile", "bob@example.org"):
        assert found(query) == [bob], query
    assert found("42") == [bob, later] and found("Bob Zola") == found("%") == []
    assert staff.get("/admin/accounts/person/", {"q": "\x00"}).status_code == 422


def test_a_person_is_titled_by_name_also_when_deleting(staff, owner):
    for page in ("change", "delete"):
        assert "Olivia Owner (u-owner)" in text_of(staff.get(f"/admin/accounts/person/{owner.pk}/{page}/"))


def test_every_filter_that_a_list_offers_works(staff, stranger):
    invite(stranger.organization, Role.MEMBER)
    for model in site._registry:
        base = f"/admin/{model._meta.app_label}/{model._meta.model_name}/"
        listing = staff.get(base).context["cl"]
        for spec in listing.filter_specs:
            *_, last = spec.choices(listing)
            assert staff.get(base + last["query_string"]).status_code == 200, (base, last)
