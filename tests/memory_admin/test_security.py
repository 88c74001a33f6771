import json
import logging
import subprocess
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from companions.accounts.links import issue_link
from companions.accounts.models import ApiKey, Link
from companions.accounts.throttling import Buckets
from memory_admin.serving.logs import WordlessFormatter
from tests.people import Api
from tests.services import COMMAND, product_environment


def test_djangos_deployment_checks_are_clean_behind_a_proxy(tmp_path):
    environment = product_environment(tmp_path, MEMORY_ADMIN_URL="https://memory.example.org")
    done = subprocess.run(
        [COMMAND, "check", "--deploy", "--fail-level", "WARNING"], env=environment, capture_output=True
    )
    assert done.returncode == 0, done.stderr


def test_pages_and_the_api_are_never_cached_and_allow_no_inline_code(client, owner, me):
    client.force_login(owner)
    for response in (client.get("/settings/memory/"), client.get("/nowhere"), me.send("GET", "/memories")):
        policy = response["Content-Security-Policy"]
        assert response["Cache-Control"] == "no-store" and "default-src 'self'" in policy and "unsafe" not in policy


def test_guessing_a_password_is_throttled_however_the_login_is_spelt(client, owner, teammate):
    for person in (owner, teammate):
        person.set_password("the right one 1")
        person.save()
    for spelling in ["owner", " OWNER", "ｏwner", "Owner ", "owner"] * 2:
        assert client.post("/sign-in/", {"username": spelling, "password": "wrong"}).status_code == 200
    refused = client.post("/sign-in/", {"username": "owner", "password": "the right one 1"})
    assert refused.status_code == 429 and int(refused["Retry-After"]) > 0
    assert client.post("/sign-in/", {"username": "teammate", "password": "the right one 1"}).status_code == 302


def test_a_key_over_its_rate_is_told_when_to_come_back_and_others_go_on(me, settings):
    settings.PERSONAL_KEY_RATE = 2
    greedy, modest = me.with_personal_key(), me.with_personal_key()
    replies = [greedy.send("GET") for _ in range(3)]
    assert [reply.status_code for reply in replies] == [200, 200, 429] and 0 < int(replies[2]["Retry-After"]) <= 30
    assert modest.send("GET").status_code == 200


def test_a_bucket_refills_with_time(monkeypatch):
    buckets, clock = Buckets(), iter([0, 0, 0, 20, 30])
    with monkeypatch.context() as patch:
        patch.setattr("companions.accounts.throttling.time.monotonic", lambda: next(clock))
        waits = [buckets.take("key", burst=2, a_minute=2) for _ in range(5)]
    assert waits[:3] == [0, 0, 30] and waits[3] in (10, 11) and waits[4] in (0, 1)


def test_a_key_is_stored_hashed_shows_its_last_use_and_can_be_revoked(me):
    personal = me.with_personal_key()
    assert personal.key not in str(list(ApiKey.objects.values()))
    assert me.call("GET", "/keys")["items"][0]["last_used_at"] is None
    personal.call("GET")
    [key] = me.call("GET", "/keys")["items"]
    assert key["last_used_at"]
    me.call("DELETE", f"/keys/{key['id']}")
    assert personal.send("GET").status_code == Api("é wrong").send("GET", "/trace").status_code == 401


def test_a_deactivated_persons_keys_links_and_sessions_stop(me, client, owner):
    personal, link = me.with_personal_key(), me.call("POST", "/sign-in-links")["url"]
    client.force_login(owner)
    owner.is_active = False
    owner.save(update_fields=["is_active"])
    assert (personal.send("GET").status_code, client.post(link).status_code) == (401, 404)
    assert client.get("/settings/memory/")["Location"].startswith("/sign-in/")


def test_a_host_apps_link_works_once_and_not_on_a_get(me, client):
    link = me.call("POST", "/sign-in-links")["url"]
    assert client.get(link).status_code == 200 and client.get("/settings/memory/").status_code == 302
    assert client.post(link, follow=True).request["PATH_INFO"] == "/settings/memory/"
    assert Client().post(link).status_code == 404


def test_an_expired_link_does_not_work(owner, client):
    link, path = issue_link(Link.Purpose.SIGN_IN, person=owner)
    Link.objects.filter(pk=link.pk).update(expires_at=timezone.now() - timedelta(seconds=1))
    assert client.post(path).status_code == 404


def test_an_expired_sign_in_leads_the_whole_window_to_the_sign_in_page(db, client):
    htmx = {"HX-Request": "true", "HX-Current-URL": "http://testserver/history/?q=a"}
    assert client.get("/settings/memory/", headers=htmx)["HX-Redirect"] == "/sign-in/?next=/history/%3Fq%3Da"


def test_a_crash_is_logged_with_its_route_and_frames_and_none_of_the_words(me, monkeypatch, caplog):
    def crash(person, query, **options):
        raise ValueError(query)

    monkeypatch.setattr("memory_admin.doors.api.log.search_log", crash)
    me.client.raise_request_exception = False
    with caplog.at_level(logging.ERROR):
        reply = me.send("GET", "/search", q="Zanzibar")
    assert reply.status_code == 500 and b"Zanzibar" not in reply.content
    [line] = [WordlessFormatter().format(record) for record in caplog.records]
    entry = json.loads(line)
    assert (entry["exception"], entry["route"]) == ("ValueError", "api/v1/users/<id:user>/search")
    assert entry["frames"] and "Zanzibar" not in line and "u-owner" not in line


@pytest.mark.parametrize("path", ["/nowhere", "/link/wrong/"])
def test_the_404_page_is_ours(db, client, path):
    response = client.get(path)
    assert response.status_code == 404 and "error.html" in [template.name for template in response.templates]
