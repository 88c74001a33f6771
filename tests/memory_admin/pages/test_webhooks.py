"""Webhooks, from the change to a receiver on loopback. Nothing here connects to any other address."""

import json
import ssl
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address, ip_network

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from django.db import transaction
from django.utils import timezone
from standardwebhooks import Webhook as Verifier
from standardwebhooks import WebhookVerificationError

from collective.passes import run_pass
from companions.accounts.keys import issue_key
from companions.accounts.models import AccessEntry, Delivery, Webhook
from companions.accounts.webhooks import announce
from memory_admin.work.webhooks import rounds, sending
from memory_admin.work.webhooks.addresses import may_call
from tests.memory_admin.erasure.scanning import columns_holding
from tests.people import Api, day
from tests.screens import signed_in_as, text_of

LOOPBACK = [ip_network("127.0.0.1/32")]


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        server.received.append((dict(self.headers), self.rfile.read(int(self.headers["Content-Length"]))))
        if server.hangs:
            server.released.wait()
            return
        self.send_response(server.status)
        for name, value in server.answer_headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def receiver(settings):
    settings.WEBHOOK_NETWORKS = LOOPBACK
    server = ThreadingHTTPServer(("127.0.0.1", 0), Receiver)
    server.received, server.status, server.answer_headers = [], 204, {}
    server.hangs, server.released = False, threading.Event()
    server.url = f"http://127.0.0.1:{server.server_port}/hooks?token=sesame"
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.released.set()
    server.shutdown()
    server.server_close()


@pytest.fixture
def host(me):
    return Api(me.key)


@pytest.fixture
def hook(host, receiver):
    made = host.call("POST", "/webhooks", {"url": receiver.url})
    return Api(host.key, f"/webhooks/{made['id']}")


def deliver(receiver):
    """What arrives now, once the receiver has checked its signature."""
    receiver.received.clear()
    while rounds.deliver_due():
        pass
    verifier = Verifier(Webhook.objects.get().secret)
    return [verifier.verify(body, headers) for headers, body in receiver.received]


def let_time_pass():
    Delivery.objects.update(due_at=timezone.now())
    Webhook.objects.update(busy_until=timezone.now())


def latest(hook):
    return hook.call("GET", "/deliveries")["items"][0]


def test_each_event_arrives_signed_with_ids_and_no_words(hook, me, receiver):
    me.agree("I live in Lisbon.")
    [fact] = me.facts()
    me.say("lena", "I live in Porto.", day(5))
    job = me.call("POST", "/imports", '{"role": "user", "text": "Hello"}', companion="lena", wait=True)
    arrived = deliver(receiver)
    me.call("DELETE")
    arrived += deliver(receiver)
    expected = [
        ("fact.promoted", {"fact": fact["id"]}),
        ("profile.created", {"version": 1}),
        ("fact.invalidated", {"fact": fact["id"]}),
        ("profile.created", {"version": 2}),
        ("import.finished", {"import": job["id"], "state": "done"}),
        ("person.deleted", {}),
    ]
    in_order = sorted(arrived, key=lambda message: message["timestamp"])
    assert [(one["type"], one["data"]) for one in in_order] == [(e, {"user": "u-owner", **ids}) for e, ids in expected]


def test_nothing_is_sent_of_psychologists_confidential_companions_other_events_or_other_organizations(
    hook, me, receiver, stranger
):
    me.person.organization.companions.filter(slug="desk").update(confidential=True)
    for slug in ("doc", "desk"):
        me.call("POST", "/imports", json.dumps({"role": "user", "text": f"Hello {slug}"}), companion=slug, wait=True)
    me.call("POST", "/notes", {"companion": "doc", "kind": "goal", "text": "Sleep by midnight", "consent": True})
    Api(issue_key(stranger.organization)[1]).call("DELETE", "/users/u-stranger")
    hook.call("PUT", "", {"events": ["fact.invalidated"]})
    me.agree("I live in Lisbon.")
    assert deliver(receiver) == []


def test_a_private_memory_is_never_announced_and_making_one_private_looks_like_any_invalidation(hook, me, receiver):
    me.say("lena", "I live in Lisbon.")
    private = f"/memories/{me.memory('Lisbon')['id']}/private"
    me.call("PUT", private, {"private": True})
    me.say("marcus", "I live in Lisbon.", day(1))
    assert deliver(receiver) == []
    for value in (False, True):
        me.call("PUT", private, {"private": value})
        me.call("POST", "/passes", {"kind": "deep"}, wait=True)
    about_facts = {one["type"]: one["data"] for one in deliver(receiver) if "fact" in one["data"]}
    assert about_facts["fact.invalidated"] == about_facts["fact.promoted"]


def test_a_change_that_is_rolled_back_sends_nothing(hook, me, settings):
    settings.COLLECTIVE_MEMORY_ENABLED = False
    me.agree("I live in Lisbon.")
    settings.COLLECTIVE_MEMORY_ENABLED = True
    with transaction.atomic():
        run_pass(me.person)
        assert Delivery.objects.count() == 2
        transaction.set_rollback(True)
    assert not Delivery.objects.exists()


def test_a_failure_is_retried_ever_later_with_one_id_then_given_up_and_can_be_sent_again(hook, receiver):
    receiver.status = 500
    sent, ids, waits = hook.call("POST", "/test"), set(), []
    while latest(hook)["state"] == "pending":
        let_time_pass()
        assert len(deliver(receiver)) == 1
        ids.add(receiver.received[0][0]["webhook-id"])
        waits.append(Delivery.objects.get().due_at - Delivery.objects.get().tried_at)
    assert ids == {sent["message_id"]} and len(waits) == 10 and waits[:-1] == sorted(waits[:-1])
    assert (latest(hook)["state"], latest(hook)["status"]) == ("failed", 500)
    receiver.status = 200
    let_time_pass()
    assert deliver(receiver) == []
    hook.call("POST", f"/deliveries/{sent['id']}/retry")
    assert len(deliver(receiver)) == 1 and latest(hook)["state"] == "delivered"


def test_retry_after_is_honoured_a_redirect_is_not_followed_and_gone_pauses(hook, receiver):
    receiver.status, receiver.answer_headers = 307, {"Location": receiver.url, "Retry-After": "3600"}
    hook.call("POST", "/test")
    assert len(deliver(receiver)) == 1
    assert Delivery.objects.get().due_at > timezone.now() + timedelta(minutes=59)
    receiver.status = 410
    let_time_pass()
    deliver(receiver)
    assert not Webhook.objects.get().active and latest(hook)["state"] == "failed"
    assert AccessEntry.objects.latest("pk").actor_kind == "receiver"
    assert hook.send("POST", "/test").status_code == 422


def test_a_receiver_that_hangs_times_out_and_is_left_alone_for_a_while(hook, receiver, monkeypatch):
    monkeypatch.setattr(sending, "TIMEOUT_SECONDS", 0.05)
    receiver.hangs = True
    hook.call("POST", "/test")
    rounds.deliver_due()
    assert latest(hook)["problem"] == "timeout"
    assert Webhook.objects.get().busy_until > Delivery.objects.get().tried_at


def test_a_webhook_that_one_worker_holds_is_left_by_the_others(hook, receiver, monkeypatch):
    hook.call("POST", "/test")
    found_work = []
    monkeypatch.setattr(rounds, "send", lambda all: (found_work.append(rounds.deliver_due()), sending.send(all)))
    assert len(deliver(receiver)) == 1 and found_work == [False]


@pytest.mark.parametrize("end", ["delivered", "given up", "overdue", "paused", "removed"])
def test_the_news_of_a_deletion_is_the_last_trace_of_the_person_and_goes_however_it_ends(hook, me, receiver, end):
    announce(me.person, [("fact.promoted", {"fact": 1})])
    deliver(receiver)
    announce(me.person, [("fact.invalidated", {"fact": 1})])
    me.call("DELETE")
    receiver.status = 503
    assert [message["type"] for message in deliver(receiver)] == ["person.deleted"]
    assert Delivery.objects.get().data == {"user": "u-owner"}
    let_time_pass()
    if end == "delivered":
        receiver.status = 200
    elif end == "given up":
        Delivery.objects.update(attempts=len(rounds.WAITS))
    elif end == "overdue":
        ahead = [hook.call("POST", "/test")["id"] for _ in range(rounds.DELIVERIES_A_BATCH)]
        Delivery.objects.update(due_at=timezone.now() - timedelta(days=4))
        Delivery.objects.filter(pk__in=ahead).update(due_at=timezone.now() - timedelta(days=5))
    else:
        hook.call(*(("PUT", "", {"active": False}) if end == "paused" else ("DELETE",)))
    rounds.deliver_due()
    assert not columns_holding("u-owner")


def test_a_replaced_secret_signs_too_for_a_day(hook, receiver):
    old = Verifier(Webhook.objects.get().secret)
    hook.call("POST", "/secret")
    hook.call("POST", "/test")
    deliver(receiver)
    assert old.verify(*reversed(receiver.received[0]))
    Webhook.objects.update(old_secret_until=timezone.now())
    hook.call("POST", "/test")
    deliver(receiver)
    with pytest.raises(WebhookVerificationError):
        old.verify(*reversed(receiver.received[0]))


@pytest.mark.parametrize("name", ["127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"])
def test_the_receiver_is_refused_however_it_is_spelt_unless_the_operator_allows_it(host, receiver, settings, name):
    url = f"://{name}:{receiver.server_port}/"
    made = host.call("POST", "/webhooks", {"url": f"http{url}"})
    hook = Api(host.key, f"/webhooks/{made['id']}")
    hook.call("POST", "/test")
    assert len(deliver(receiver)) == 1 and receiver.received[0][0]["Host"] == url.strip(":/")
    settings.WEBHOOK_NETWORKS = []
    assert "MEMORY_ADMIN_WEBHOOK_NETWORKS" in host.send("POST", "/webhooks", {"url": f"https{url}"}).json()["detail"]
    # As if its name had pointed at a public address when it was added.
    Webhook.objects.update(url=f"https{url}")
    hook.call("POST", "/test")
    assert deliver(receiver) == [] and latest(hook)["problem"] == "private_address"


def write_certificate(path, host):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string(f"CN={host}")
    lifetime = (timezone.now() - timedelta(days=1), timezone.now() + timedelta(days=1))
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, *lifetime)
    certificate = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName(host)]), False)
    pem, plain = serialization.Encoding.PEM, (serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(certificate.sign(key, hashes.SHA256()).public_bytes(pem) + key.private_bytes(pem, *plain))


def test_https_checks_the_certificate_against_the_name_in_the_address(host, receiver, tmp_path, monkeypatch):
    write_certificate(tmp_path / "localhost.pem", "localhost")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "localhost.pem"))
    monkeypatch.setattr(sending, "authorities", sending.authorities.__wrapped__)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "localhost.pem")
    accept = receiver.get_request
    receiver.get_request = lambda: (context.wrap_socket((taken := accept())[0], server_side=True), taken[1])
    for name in ("localhost", "127.0.0.1"):
        made = host.call("POST", "/webhooks", {"url": f"https://{name}:{receiver.server_port}/"})
        host.call("POST", f"/webhooks/{made['id']}/test")
    rounds.deliver_due()
    assert list(Delivery.objects.order_by("pk").values_list("problem", "status")) == [("", 204), ("connection", None)]


def test_the_rule_on_addresses_sees_through_ipv6s_ways_of_writing_ipv4(settings):
    """The rule alone, on numbers: it opens no socket."""
    settings.WEBHOOK_NETWORKS = []
    private = "10.0.0.1 172.16.0.1 192.168.0.1 100.64.0.1 169.254.0.1 0.0.0.0 224.0.0.1 255.255.255.255 :: ::1 fe80::1"
    private += " fd00::1 fec0::1 ff02::1 ::10.0.0.1 ::ffff:10.0.0.1 64:ff9b::10.0.0.1 2002:a00:1:: 2001::a00:1"
    assert [one for one in private.split() if may_call(ip_address(one), encrypted=True)] == []
    for public in map(ip_address, ["11.0.0.1", "2a00::1", "64:ff9b::11.0.0.1"]):
        assert may_call(public, encrypted=True) and not may_call(public, encrypted=False)


def test_bad_input_names_its_field_and_stores_nothing(host, receiver):
    place = f"127.0.0.1:{receiver.server_port}"
    urls = ["", place, f"ftp://{place}/", f"http://me:pw@{place}/", "https://", "https://[", f"http://{place}/\x00"]
    for url in [*urls, "http://127.0.0.1:99999/", f"http://{place}/\r\nX: y", f"http://{place}/{'a' * 2000}"]:
        assert host.send("POST", "/webhooks", {"url": url}).json()["field"] == "url", url
    for events in ([], ["fact.read"]):
        assert host.send("POST", "/webhooks", {"url": receiver.url, "events": events}).json()["field"][:6] == "events"
    assert not Webhook.objects.exists()


def test_an_admin_adds_tests_pauses_and_deletes_one_on_the_page(admin, stranger, receiver):
    client, form = signed_in_as(admin), {"url": receiver.url, "events": ["fact.promoted"]}
    address = client.post("/organization/webhooks/", form).url
    assert Webhook.objects.get().secret in text_of(client.get(address))
    assert "with this address already" in text_of(client.post("/organization/webhooks/", form))
    receiver.status = 500
    assert "Waiting" in text_of(client.post(f"{address}test/", follow=True))
    deliver(receiver)
    assert "(HTTP 500) · 1 attempt" in text_of(client.get(address))
    assert "Failing" in text_of(client.get("/organization/webhooks/"))
    assert "Given up" in text_of(client.post(f"{address}active/", {"active": "false"}, follow=True))
    outsider = signed_in_as(stranger)
    assert outsider.get(address).status_code == outsider.post(f"{address}delete/").status_code == 404
    client.post(f"{address}delete/")
    assert not Webhook.objects.exists()
    logged = list(AccessEntry.objects.filter(actor=admin).values_list("details", flat=True))
    assert len(logged) == 3 and "sesame" not in str(logged) and "whsec" not in str(logged)
