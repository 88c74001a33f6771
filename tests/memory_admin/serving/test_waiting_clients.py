"""Real sockets to the web application, which runs on a thread of this process so that settings can change."""

import json
import select
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import httpx
import pytest
import uvicorn
from django.db import connection

from companions.accounts.keys import issue_key
from memory_admin.asgi import application
from memory_admin.queue.models import Job
from memory_admin.serving import bodies, clients
from memory_admin.serving.connections import WatchedConnection
from memory_admin.work.request_threads import STEADY_THREADS
from tests.people import day
from tests.services import eventually

pytestmark = pytest.mark.django_db(transaction=True)
OWNER = "/api/v1/users/u-owner"
HELLO = json.dumps({"conversation": "c", "companions": ["lena"], "messages": [{"role": "user", "text": "Hello"}]})
LINE = json.dumps({"role": "user", "text": "Hello", "at": day(0).isoformat()}) + "\n"
STALLED, CHUNKED = "Content-Length: 100000", "Transfer-Encoding: chunked"


class Site:
    def __init__(self, server, port, key, stack):
        self.server, self.port, self.key, self.stack = server, port, key, stack
        self.url = f"http://127.0.0.1:{port}"
        headers = {"Authorization": f"Bearer {key}"}
        self.http = stack.enter_context(
            httpx.Client(base_url=self.url, headers=headers, timeout=20, trust_env=False, verify=False)
        )

    def connect(self):
        link = self.stack.enter_context(socket.socket())
        link.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2048)
        link.settimeout(20)
        link.connect(("127.0.0.1", self.port))
        return link

    def begin(self, request, *headers, body="", key=None):
        """Sends this much, and reads nothing."""
        head = [f"{request} HTTP/1.1", "Host: localhost", f"Authorization: Bearer {key or self.key}", *headers]
        link = self.connect()
        link.sendall("\r\n".join([*head, "", body]).encode())
        return link

    def begin_waiting(self, key=None):
        return self.begin(f"POST {OWNER}/messages?wait=true", f"Content-Length: {len(HELLO)}", body=HELLO, key=key)

    def until_open(self, requests):
        eventually(lambda: len(self.server.server_state.tasks) == requests, 20, f"{requests} open requests")


@pytest.fixture(scope="module")
def running():
    config = uvicorn.Config(application, http=WatchedConnection, lifespan="off", ws="none", log_config=None)
    server, listener = uvicorn.Server(config), socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 2048)
    thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
    thread.start()
    eventually(lambda: server.started)
    yield server, listener.getsockname()[1]
    server.should_exit = True
    thread.join()


@pytest.fixture
def site(running, me, monkeypatch):
    """Its owner's work is leased and never done, so `wait=true` waits. Every request must end once its client left."""
    me.say("lena", "Hello", conversation="c", wait=False)
    Job.objects.update(lease_until=day(10_000))
    monkeypatch.setattr(bodies, "PROMPT_SECONDS", 0.05)
    with ExitStack() as stack:
        yield (site := Site(*running, me.key, stack))
    site.until_open(0)


def lengthen_the_export(me):
    for _ in range(4):
        me.say("lena", "word " * 20_000, wait=False)
    Job.objects.update(lease_until=day(10_000))


def answered(links):
    return select.select(links, [], [], 0)[0]


def test_crowds_of_waiting_clients_hold_no_thread_or_connection_that_others_need(site, me):
    lengthen_the_export(me)
    over_the_pool = 17 if connection.vendor == "postgresql" else 2
    unanswered = [
        *(site.begin(f"POST {OWNER}/context", STALLED, body="{") for _ in range(STEADY_THREADS + 1)),
        *(site.begin("POST /sign-in/", STALLED, body="a") for _ in range(20)),
        *(site.begin(f"POST /api/v1/users/p{n}/imports?companion=lena", STALLED) for n in range(over_the_pool)),
        *(site.begin_waiting() for _ in range(STEADY_THREADS + 1)),
    ]
    readers = [site.begin(f"GET {OWNER}/export") for _ in range(over_the_pool)]
    readers.append(site.begin(f"GET {OWNER}/messages?day={day(0):%F}"))
    eventually(lambda: len(answered(readers)) == len(readers), 20, "the downloads to start")
    site.until_open(len(unanswered) + len(readers))

    turn = {"companion": "lena", "conversation": "c", "text": "Hello"}
    assert site.http.post(f"{OWNER}/context", json=turn).status_code == site.http.get("/sign-in/").status_code == 200
    assert not answered(unanswered)


def test_a_key_over_its_share_is_refused_before_anything_is_stored(site, owner, settings, monkeypatch):
    settings.PERSONAL_KEY_REQUESTS = 2
    key = issue_key(owner.organization, person=owner)[1]
    greedy = {"Authorization": f"Bearer {key}"}
    with ThreadPoolExecutor(8) as pool:
        burst = pool.map(lambda _: site.http.get(OWNER, headers=greedy).status_code, range(8))
    assert set(burst) == {200}

    monkeypatch.setattr(clients, "QUEUE_SECONDS", 0.01)
    site.begin_waiting(key), site.begin_waiting(key)
    eventually(lambda: owner.messages.count() == 3)
    refused = site.http.post(f"{OWNER}/messages", content=HELLO, headers=greedy)
    assert (refused.status_code, refused.headers["Retry-After"]) == (429, "5") and owner.messages.count() == 3
    assert "too many" in site.http.post("/v1/chat/completions", headers=greedy).json()["error"]["message"]
    assert site.http.get(OWNER).status_code == 200

    stalled = [site.begin(f"POST {OWNER}/context", STALLED, key=key) for _ in range(3)]
    [one_too_many] = eventually(lambda: answered(stalled))
    assert b" 429 " in one_too_many.recv(100)


def test_large_bodies_under_way_share_an_allowance_that_small_ones_do_not_need(site, monkeypatch):
    monkeypatch.setattr(bodies, "_memory", clients.Allowance("large bodies", total=2**20))
    refused = site.http.post(f"{OWNER}/messages", content=HELLO + " " * 2**21)
    assert (refused.status_code, refused.headers["Retry-After"]) == (503, "5")
    for _given_back in range(3):
        assert site.http.post(f"{OWNER}/messages", content=HELLO + " " * 2**19).status_code == 200


def test_a_client_that_stops_or_trickles_is_dropped_at_any_stage(site, me, owner, settings):
    lengthen_the_export(me)
    settings.CLIENT_SECONDS = 0.2
    upload = f"POST {OWNER}/imports?companion=lena"
    trickling = site.begin(f"POST {OWNER}/messages", STALLED)
    stalled = [
        site.begin(f"POST {OWNER}/messages", STALLED, body="{"),
        site.begin("POST /mcp", CHUNKED),
        site.begin(upload, STALLED, body=LINE),
        site.begin(upload, CHUNKED, body=f"{len(LINE):x}\r\n{LINE}\r\n"),
    ]
    site.connect().sendall(b"GET /healthz HTTP/1.1\r\nHo")
    site.begin(f"GET {OWNER}/export")
    with suppress(ConnectionError):
        eventually(lambda: answered([trickling]) or not trickling.send(b" "), 20, "the trickle to be refused")
    assert all(b" 408 " in link.recv(100) for link in [trickling, *stalled])
    eventually(lambda: not site.server.server_state.connections, 20, "the connections to be dropped")
    assert not owner.imports.exists()


def test_an_upload_of_unknown_length_is_imported_only_if_it_ends(site, owner):
    link = site.begin(f"POST {OWNER}/imports?companion=lena", CHUNKED, body=f"{len(LINE):x}\r\n{LINE}\r\n")
    site.until_open(1)
    link.close()
    site.until_open(0)
    assert not owner.imports.exists()
    whole = site.http.post(f"{OWNER}/imports?companion=lena", content=iter([LINE.encode()] * 3))
    assert whole.status_code == 202 and owner.imports.count() == 1


def test_a_strangers_file_is_not_waited_for(site):
    form = ["Content-Type: multipart/form-data; boundary=b", f"Cookie: csrftoken={'a' * 32}", STALLED]
    assert b" 302 " in site.begin("POST /settings/imports/", *form).recv(100)
