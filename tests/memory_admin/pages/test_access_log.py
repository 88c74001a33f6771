import csv
import io
import json
from datetime import UTC, date, datetime, timedelta

import pytest
from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from companions.accounts.access_log import Action, record, record_views
from companions.accounts.keys import issue_key
from companions.accounts.models import AccessEntry, Link, Person
from memory_admin.actions import access_log
from tests.export_samples import exported
from tests.memory_admin.erasure.scanning import columns_holding
from tests.people import Api, Someone
from tests.screens import count_queries, signed_in_as, text_of

PAGE, CSV, OWN = "/organization/access-log/", "/organization/access-log.csv", "/settings/memory/viewers/"


@pytest.fixture
def host(me):
    return Api(me.key)


def views():
    return list(AccessEntry.objects.filter(action=Action.FACTS_VIEWED).values_list("actor__user_id", "person__user_id"))


def rows_of(response):
    return list(csv.DictReader(io.StringIO(b"".join(response.streaming_content).decode("utf-8-sig"))))


def test_every_admin_screen_that_shows_a_facts_words_records_the_view(me, admin):
    me.agree("I live in Lisbon.")
    Person.objects.filter(pk=admin.pk).update(is_staff=True)
    client, fact = signed_in_as(admin), me.person.facts.get().pk
    showing = ["/collective/?user=u-owner", "/collective/", "/collective/trace/"]
    showing += ["/admin/collective/fact/", f"/admin/collective/fact/{fact}/change/"]
    silent = ["/organization/", "/collective/overview/", "/admin/collective/traceentry/", PAGE]
    for address in showing + silent:
        AccessEntry.objects.all().delete()
        shown = "Lisbon" in client.get(address).text
        assert views() == ([("u-admin", "u-owner")] if shown else []), address
        assert shown or address not in (showing[0], *showing[3:]), address


def test_repeats_within_a_visit_are_one_entry_and_ones_own_facts_none(me, admin):
    for _ in range(3):
        record_views(admin, [me.pk, admin.pk])
    me.with_personal_key().facts()
    assert views() == [("u-admin", "u-owner")]
    AccessEntry.objects.update(at=timezone.now() - timedelta(minutes=11))
    record_views(admin, [me.pk])
    assert len(views()) == 2


def test_a_person_sees_who_viewed_their_facts_and_nothing_about_others(me, admin, teammate):
    admin.name = "Ada Admin"
    admin.save()
    record_views(admin, [me.pk])
    me.facts()
    me.call("POST", "/sign-in-links")
    call_command("resetlink", "owner", stdout=io.StringIO())
    seen = text_of(signed_in_as(me.person, Link.Purpose.MEMORY_PAGE).get(OWN))
    for part in ("Ada Admin", f"Organization key {me.key[:10]}", "Made a sign-in link", "By: The operator"):
        assert part in seen
    assert "Nobody has so far" in text_of(signed_in_as(teammate).get(OWN))
    assert me.call("GET", "/access-log")["items"][-1]["actor_name"] == "Ada Admin"
    assert len(json.loads(exported(me))["access_log"]) == 4


def test_changes_are_recorded_with_who_made_them_on_pages_and_by_keys(host, me, admin, teammate):
    client = signed_in_as(admin)
    AccessEntry.objects.all().delete()
    client.post(f"/organization/people/{teammate.pk}/", {"role": "organization_admin"})
    client.post(f"/organization/people/{teammate.pk}/", {"role": "organization_admin"})
    client.post("/organization/promotable/", {"promotable": ["style"]})
    client.post("/organization/invitations/", {"role": "member"})
    client.post(f"/organization/invitations/{Link.objects.get().pk}/withdraw/")
    me.call("PUT", "/membership", {"active": False})
    me.call("DELETE", f"/keys/{me.call('POST', '/keys', {})['id']}")
    host.call("PUT", "/companions/lena/retired", {"retired": True})
    joining = {"login": "new", "password1": "a long passphrase", "password2": "a long passphrase"}
    Client().post(host.call("POST", "/invitations", {})["url"], joining)
    entries = host.call("GET", "/access-log")["items"][::-1]
    by_admin = ["membership_changed", "setting_changed", "invitation_created", "invitation_withdrawn"]
    by_key = ["membership_changed", "key_created", "key_revoked", "companion_changed", "invitation_created", "joined"]
    assert [(one["action"], one["actor"] or one["actor_key"]) for one in entries] == [
        *((action, "u-admin") for action in by_admin),
        *((action, me.key[:10]) for action in by_key),
    ]
    assert entries[0]["details"] == {"field": "role", "was": "member", "value": "organization_admin"}
    page = text_of(client.get(PAGE))
    assert "Member → Organization admin" in page and "Active → Deactivated" in page and "promotable: style" in page


def test_it_holds_no_words_nor_what_a_personal_key_is_for(host, me, admin):
    me.agree("I live in Lisbon.")
    me.call("POST", "/keys", {"name": "therapy phone", "companion": "doc"})
    me.facts()
    client = signed_in_as(admin)
    everything = text_of(client.get(PAGE)) + str(rows_of(client.get(CSV))) + str(host.call("GET", "/access-log"))
    assert "Created a key" in everything
    assert not [word for word in ("Lisbon", "therapy", "doc") if word in everything]


def test_erasing_a_person_blanks_them_as_viewer_and_as_viewed(host, me, admin, teammate):
    me.with_personal_key()
    record_views(admin, [me.pk])
    record_views(me.person, [teammate.pk])
    me.call("DELETE")
    assert sorted(views(), key=str) == [("u-admin", None), (None, "u-teammate")]
    assert not columns_holding("u-owner") and not columns_holding("olivia") and not columns_holding("map_")
    assert text_of(signed_in_as(admin).get(PAGE)).count("A deleted person") == 4


def test_the_page_the_route_and_the_csv_filter_alike_and_keep_organizations_apart(host, me, admin, teammate, stranger):
    record_views(admin, [me.pk, teammate.pk])
    client, today = signed_in_as(admin), date(2026, 3, 2)
    AccessEntry.objects.update(at=datetime(2026, 3, 2, 23, 30, tzinfo=UTC))
    wanted = {"action": "facts_viewed", "person": "olivia", "since": today, "until": today}
    assert len(client.get(PAGE, wanted).context["lines"]) == len(rows_of(client.get(CSV, wanted))) == 1
    assert not client.get(PAGE, {"until": today - timedelta(days=1)}).context["lines"]
    [entry] = host.call("GET", "/access-log", action="facts_viewed", user="u-owner")["items"]
    assert [row["id"] for row in rows_of(host.send("GET", "/access-log.csv", user="u-owner"))] == [str(entry["id"])]
    assert host.call("GET", "/access-log", since="2190-01-01T00:00:00Z")["items"] == []
    assert not signed_in_as(stranger).get(PAGE).context["lines"]
    assert Api(issue_key(stranger.organization)[1]).call("GET", "/access-log", user="u-owner")["items"] == []
    for bad in ({"since": "soon"}, {"until": "9999-12-31"}, {"action": "x"}, {"person": "\x00"}):
        assert (client.get(PAGE, bad).status_code, client.get(CSV, bad).status_code) == (400, 422)


def test_the_csv_is_whole_and_a_spreadsheet_finds_no_formula_in_it(admin, organization, monkeypatch):
    monkeypatch.setattr(access_log, "CSV_BATCH", 2)
    sly = Person.objects.create(organization=organization, user_id="=1+1", name="@Émile")
    for _ in range(5):
        record(Action.IDENTITY_LINKED, organization.pk, by=sly, person=sly)
    rows = rows_of(signed_in_as(admin).get(CSV))
    assert [(row["user"], row["actor_name"]) for row in rows] == [("'=1+1", "'@Émile")] * 5


def test_the_page_asks_no_more_of_the_database_as_the_log_grows(admin, teammate, me):
    client = signed_in_as(admin)
    before = count_queries(client, PAGE)
    record_views(admin, [me.pk, teammate.pk])
    Someone(teammate).with_personal_key()
    assert count_queries(client, PAGE) == before
