import pytest

from companions.accounts.keys import issue_key
from memory_admin.queue.models import Job
from tests.people import Api


@pytest.fixture
def host(me):
    return Api(me.key)


def test_the_list_and_the_totals_match_the_screen(host, me, stranger):
    me.call("PUT", "/companions/sweetheart", {"name": "Darling"})
    me.say("sweetheart", "I am vegetarian.")
    me.agree("I live in Lisbon.")
    [row] = host.call("GET", "/collective/people", q="marc", sort="-facts")["items"]
    assert (row["user"], row["agents"], row["personal_companions"]) == ("u-owner", ["lena", "marcus"], 1)
    overview = host.call("GET", "/collective")
    assert (overview["people"], overview["facts"], overview["worker"]["backlog"]) == (1, 1, 0)
    assert sum(day["events"].get("promoted", 0) for day in overview["days"]) == 1
    assert Api(issue_key(stranger.organization)[1]).call("GET", "/collective/people")["items"] == []
    for name in ("q", "sort", "cursor"):
        assert host.send("GET", "/collective/people", **{name: "\x00"}).json()["field"] == name


def test_people_are_searched_as_on_the_organization_page(host, organization):
    organization.people.create(user_id="142", name="Bob Émile Álvarez")
    organization.people.create(user_id="42")
    for query, found in {"alvarez bob": ["142"], "42": ["42", "142"], "zola": []}.items():
        assert [one["id"] for one in host.call("GET", "/users", q=query)["items"]] == found
    assert host.send("GET", "/users", q="\x00").json()["field"] == "q"


def test_the_trace_filters_by_time_as_the_screen_does(host, me):
    me.say("lena", "I live in Lisbon.")
    [entry] = host.call("GET", "/trace")["items"]
    assert host.call("GET", "/trace", since=entry["at"])["items"] == [entry]
    assert host.call("GET", "/trace", before=entry["at"])["items"] == []
    assert host.send("GET", "/trace", since="0001-01-01T00:00:00+14:00").status_code == 422


def test_categories_roles_and_retirement_can_be_set(host, me):
    host.call("PUT", "/organization", {"promotable": ["other"]})
    assert host.call("GET", "/organization")["promotable"] == ["other"]
    assert host.send("PUT", "/organization", {"promotable": ["sensitive"]}).status_code == 422
    me.call("PUT", "/membership", {"role": "organization_admin", "active": False})
    assert (me.person.role, me.person.is_active) == ("organization_admin", False)
    assert host.call("PUT", "/companions/lena/retired", {"retired": True})["retired"]
    assert host.send("PUT", "/companions/nobody/retired", {"retired": True}).status_code == 404


def test_invitations_are_made_listed_and_withdrawn_within_the_organization(host, stranger):
    made = host.call("POST", "/invitations", {"role": "member"})
    assert "/link/" in made.pop("url")
    assert host.call("GET", "/invitations")["items"] == [made]
    assert Api(issue_key(stranger.organization)[1]).send("DELETE", f"/invitations/{made['id']}").status_code == 404
    host.call("DELETE", f"/invitations/{made['id']}")
    assert host.call("GET", "/invitations")["items"] == []


def test_failures_are_listed_and_retried_within_the_organization(host, me, stranger):
    me.say("lena", "I live in Lisbon.", wait=False)
    me.person.messages.update(set_aside=True, error="KeyError")
    Job.objects.update(failures=1, error="ValueError")
    assert [row["error"] for row in host.call("GET", "/failures")["items"]] == ["ValueError"]
    assert [row["error"] for row in host.call("GET", "/failures", kind="lines")["items"]] == ["KeyError"]
    assert Api(issue_key(stranger.organization)[1]).call("POST", "/failures/retry") == {"jobs": 0, "lines": 0}
    assert host.call("POST", "/failures/retry") == {"jobs": 1, "lines": 1}


def test_a_personal_key_can_do_none_of_it(me):
    personal = Api(me.with_personal_key().key)
    for path in ("/organization", "/collective", "/collective/people", "/invitations", "/failures"):
        assert personal.send("GET", path).status_code == 403
    for method, path, body in [
        ("PUT", "/organization", {"promotable": []}),
        ("PUT", "/users/me/membership", {"role": "platform_admin"}),
        ("PUT", "/companions/lena/retired", {"retired": True}),
        ("POST", "/invitations", {"role": "member"}),
        ("POST", "/failures/retry", None),
        ("DELETE", "/invitations/1", None),
    ]:
        assert personal.send(method, path, body).status_code == 403
