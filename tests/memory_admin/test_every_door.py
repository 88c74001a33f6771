"""One policy behind every door: what each kind of caller is shown of a planted life, and what it can change.

The access matrix says who gets in. This says what they find there. Operations of the REST API and pages are walked as
they appear, and a new route of another door, or a new MCP tool, fails here until it has a request.
"""

import json
import re
import sys
from dataclasses import replace
from itertools import product

import pytest
from asgiref.sync import async_to_sync, sync_to_async
from django.test import Client
from django.urls import resolve

from companions.accounts.keys import issue_key, revoke
from companions.accounts.models import Role
from memory_admin.actions.grants import clients, tokens
from memory_admin.work.request_threads import in_thread
from tests.memory_admin import test_access_matrix as matrix
from tests.memory_admin.walking import (
    ADMINS,
    COMPANIONS,
    MEMORIES,
    OWNER,
    QUESTION,
    SEALED,
    Caller,
    Request,
    plant,
    send,
    sent_to,
    shown_to,
    walk,
    words_in,
)
from tests.screens import signed_in_as

things = matrix.things


@pytest.fixture(autouse=True)
def _own_uploads(settings, tmp_path):
    """The matrix's import waits for an answer, and its file would count against the next test's person."""
    settings.DATA_DIR = tmp_path


@pytest.fixture
def callers(owner, teammate, stranger):
    def key(person=None, companion="", of=owner.organization):
        return issue_key(of, person=person, companion_slug=companion)[1]

    revoked, revoked_secret = issue_key(owner.organization, person=owner, companion_slug="lena")
    revoke(owner.keys.filter(pk=revoked.pk))
    return {
        **{f"a key bound to {one}": Caller(one, key(owner, one)) for one in COMPANIONS},
        "a personal key": Caller(OWNER, key(owner)),
        "an organization key": Caller(OWNER, key(), in_every_seat=True),
        "a teammate's key bound to lena": Caller(None, key(teammate, "lena")),
        "another organization's key": Caller(None, key(of=stranger.organization)),
        "a revoked key": Caller(None, revoked_secret),
    }


@pytest.fixture
def one_transaction(monkeypatch):
    """Has the async doors use the test's own connection, so that each request can be rolled back."""
    import memory_admin.doors.mcp.server  # noqa: F401 (or it would be loaded later, and keep the stand-in)

    for name, module in list(sys.modules.items()):
        if name.startswith("memory_admin.doors.") and vars(module).get("in_thread") is in_thread:
            monkeypatch.setattr(module, "in_thread", lambda work, *arguments: sync_to_async(work)(*arguments))


def on_one_loop(walk, *arguments):
    """Otherwise each request would have an event loop, and so a client for the LLM, of its own."""
    return async_to_sync(sync_to_async(walk))(*arguments)


def assert_each_is_told_its_memories(seen):
    """Or a door that showed nothing at all would pass."""
    assert {one: shown_to(one) & set(MEMORIES) - seen[one] for one in COMPANIONS} == dict.fromkeys(COMPANIONS, set())


def walk_the_rest_api(things, memory_ids, callers, owner):
    blanks = {"memory": "<memory>", "companion": "<companion>", "q": QUESTION, "text": QUESTION, "term": "harbour"}
    requests = {
        name: Request(method.upper(), path, None if method == "get" else body, query | {"limit": 50})
        for name, method, path, query, body in matrix.requests_to_the_api(things | blanks)
    }
    requests["get_context"].body["conversation"] = "<conversation>"
    for name in ("get_context", "get_opener", "list_follow_ups"):
        requests[name] = replace(requests[name], for_a_companion=True)
    # The matrix shows that the other operations refuse all but the owner's keys.
    for_the_owner = {name: requests.pop(name) for name in list(requests) if matrix.NEEDS[name] > matrix.COMPANION}
    reading = {name: request for name, request in for_the_owner.items() if request.method == "GET"}
    requests["associations of a verb"] = replace(
        requests["get_associations"], query={"companion": "<companion>", "term": "play"}
    )

    seen = walk(requests, callers, memory_ids, owner)
    seen_by_owner = walk(reading, {"the host app": callers["an organization key"]}, memory_ids, owner)[OWNER]

    assert seen_by_owner == shown_to(OWNER)
    assert {"narwhal", "alpaca", "zeppelin"} <= seen["lena"] and "gargoyle" in seen["doc"]
    assert_each_is_told_its_memories(seen)


PERSON = {"user_id": "u-owner"}
AGENT = PERSON | {"agent_id": "<companion>"}
SEARCH = {"query": QUESTION, "threshold": 0, "top_k": 100}
ASKING = [{"role": "user", "content": QUESTION}]
NEW_WORDS = {"text": "I love chess"}
MEM0 = {
    "ping": Request("GET", "/mem0/v1/ping/"),
    "add": Request("POST", "/mem0/v3/memories/add/", AGENT | {"messages": ASKING}),
    "search": Request("POST", "/mem0/v3/memories/search/", SEARCH | {"filters": PERSON}),
    "search as": Request("POST", "/mem0/v3/memories/search/", SEARCH | {"filters": AGENT}, for_a_companion=True),
    "get_all": Request("POST", "/mem0/v3/memories/", {"filters": PERSON}),
    "get_all as": Request("POST", "/mem0/v3/memories/", {"filters": AGENT}, for_a_companion=True),
    "expired": Request("POST", "/mem0/v3/memories/", {"filters": PERSON, "show_expired": True}, also_shows="theremin"),
    "get": Request("GET", "/mem0/v1/memories/<memory>/"),
    "history": Request("GET", "/mem0/v1/memories/<memory>/history/"),
    "update": Request("PUT", "/mem0/v1/memories/<memory>/", NEW_WORDS),
    "delete": Request("DELETE", "/mem0/v1/memories/<memory>/"),
    "delete linked": Request("DELETE", "/mem0/v1/memories/<memory>/", query={"delete_linked": "true"}),
    # These two take all that one companion alone has heard, so Lena's replaced memory too.
    "delete_all": Request("DELETE", "/mem0/v1/memories/", query=PERSON, also_deletes="salamanca"),
    "delete_all as": Request("DELETE", "/mem0/v1/memories/", query=AGENT, also_deletes="salamanca"),
    "batch_update": Request("PUT", "/mem0/v1/batch/", {"memories": [{"memory_id": "<memory>"} | NEW_WORDS]}),
    "batch_delete": Request("DELETE", "/mem0/v1/batch/", {"memories": [{"memory_id": "<memory>"}]}),
    "users": Request("GET", "/mem0/v1/entities/"),
    "delete_users": Request("DELETE", "/mem0/v2/entities/user/u-owner/"),
    "event": Request("GET", "/mem0/v1/event/<event>/"),
}


def walk_mem0(memory_ids, callers, owner):
    with matrix.undone():
        event = json.loads(send(MEM0["add"].filled(companion="lena"), callers["a personal key"].secret)[1])["event_id"]
    requests = MEM0 | {"event": Request("GET", f"/mem0/v1/event/{event}/")}
    assert_each_is_told_its_memories(walk(requests, callers, memory_ids, owner))


TURN = {"model": "<companion>", "user": "u-owner"}
IN_A_CHAT = {"headers": {"X-Conversation-Id": "<conversation>"}, "for_a_companion": True}
PROXY = {
    "models": Request("GET", "/v1/models"),
    "model": Request("GET", "/v1/models/<companion>"),
    "completions": Request("POST", "/v1/chat/completions", TURN | {"messages": ASKING}, **IN_A_CHAT),
    "responses": Request("POST", "/v1/responses", TURN | {"input": QUESTION}, for_a_companion=True),
}


def walk_the_proxy(memory_ids, callers, owner, llm):
    assert_each_is_told_its_memories(walk(PROXY, callers, memory_ids, owner, llm))


def rpc(method, **params):
    return Request("POST", "/mcp", {"jsonrpc": "2.0", "id": 1, "method": method, "params": params})


TOOLS = {
    "log_message": {"text": QUESTION},
    "get_context": {"text": QUESTION, "conversation": "<conversation>"},
    "search_log": {"query": QUESTION, "conversation": "<conversation>", "limit": 50},
    "list_memories": {},
    "list_follow_ups": {},
    "forget_memory": {"id": "<memory>"},
    "get_associations": {"term": "harbour", "limit": 50},
}


def walk_mcp(memory_ids, callers, owner):
    app = clients.register_client(name="App", redirect_uris=["http://localhost/done"], auth_method="none")
    code = tokens.consent(
        owner, app, companion="travel", site=None, redirect_uri=app.redirect_uris[0], code_challenge="challenge"
    )
    token = tokens.exchange(tokens.find_token(code, "code")).access
    callers = callers | {"an app that speaks as travel": Caller("travel", token)}
    listed = json.loads(send(rpc("tools/list"), token)[1])["result"]["tools"]
    assert {tool["name"] for tool in listed} == set(TOOLS)

    requests = {name: rpc("tools/call", name=name, arguments=arguments) for name, arguments in TOOLS.items()}
    seen = walk(requests, callers, memory_ids, owner)

    assert "finnish" in seen["travel"]
    assert seen[OWNER] == set(), "MCP is for bound keys alone"
    assert_each_is_told_its_memories(seen)


@async_to_sync
async def streamed(response):
    return b"".join([chunk async for chunk in response])


def text_of(response):
    return (streamed(response) if getattr(response, "is_async", False) else matrix.body_of(response)).decode()


def walk_the_pages(things, owner, teammate, admin, stranger):
    staff = owner.organization.people.create(user_id="u-staff", is_staff=True, role=Role.PLATFORM_ADMIN)
    # The matrix shows that each is turned away from the other pages.
    visitors = {
        "the owner": (signed_in_as(owner), OWNER, {"signed in", "fully signed in"}),
        "a teammate": (signed_in_as(teammate), None, {"signed in", "fully signed in"}),
        "an admin": (signed_in_as(admin), ADMINS, {"admin"}),
        "staff": (signed_in_as(staff), ADMINS, {"staff"}),
        "another organization's admin": (signed_in_as(stranger), None, {"admin"}),
        "nobody": (Client(), None, {"anyone", "token"}),
    }
    queries = {"chat/": {"c": "aside"}, "collective/": {"user": "u-owner"}, "history/": {"q": "harbour"}}
    seen = {}
    for route, audience, path in matrix.addresses_of_pages(things, owner):
        query = next((query for start, query in queries.items() if route.startswith(start)), {})
        for who, (client, viewer, may_open) in visitors.items():
            words = words_in(text_of(client.get(path, query))) if audience in may_open else set()
            assert words <= shown_to(viewer), (who, route)
            seen.setdefault(viewer, set()).update(words)
    assert seen[ADMINS] == shown_to(ADMINS) and seen[OWNER] >= {*MEMORIES, "plomb", "alpaca"}


def walk_the_chat_and_the_preview(owner, llm):
    client, seen = signed_in_as(owner), {}
    chats = [({"c": "new", "with": one}, one) for one in COMPANIONS]
    chats += [({"c": conversation}, cast[0]) for conversation, (cast, _) in SEALED.items()]
    paths = [f"/{route}" for route in matrix.routes() if route.startswith("chat/")]

    for path, (query, companion) in product(paths, chats):
        form = {"text": QUESTION, "companion": companion}
        with matrix.undone(), sent_to(llm) as sent:
            text_of(client.post(path, form, query_params=query))
        words = words_in(" ".join(sent))
        assert words <= shown_to(companion, query["c"]), (path, query)
        seen.setdefault(companion, set()).update(words)
    assert_each_is_told_its_memories(seen)
    for companion in COMPANIONS:
        preview = client.get("/settings/memory/preview/", {"companion": companion, "text": QUESTION})
        assert shown_to(companion) & set(MEMORIES) <= words_in(preview.text) <= shown_to(companion)


def test_no_door_shows_or_changes_more_than_its_caller_may(
    things, me, callers, owner, teammate, admin, stranger, one_transaction, subtests, request
):
    """One test, since planting costs more than most of the walks."""
    memory_ids = plant(me)
    with subtests.test("REST"):
        walk_the_rest_api(things, memory_ids, callers, owner)
    with subtests.test("mem0"):
        walk_mem0(memory_ids, callers, owner)
    with subtests.test("MCP"):
        walk_mcp(memory_ids, callers, owner)
    with subtests.test("pages"):
        walk_the_pages(things, owner, teammate, admin, stranger)
    # Only now, so that all it is sent is a companion's prompt, and none of it a worker's.
    llm = request.getfixturevalue("llm")
    with subtests.test("proxy"):
        on_one_loop(walk_the_proxy, memory_ids, callers, owner, llm)
    with subtests.test("chat"):
        on_one_loop(walk_the_chat_and_the_preview, owner, llm)


def test_every_route_of_the_proxy_and_of_mem0_has_a_request(me, one_transaction):
    covered = {(one.method, resolve(one.path).route) for one in (MEM0 | PROXY).values()}
    # A door's own address stands for its answer to routes that it does not have.
    routes = [one for one in matrix.routes() if matrix.audience_of(one) == "key" and one.partition("/")[2]]
    offered = {
        (method, route)
        for route, method in product(routes, ("GET", "POST", "PUT", "PATCH", "DELETE"))
        if not route.startswith("api/") and send(Request(method, "/" + re.sub("<.*?>", "x", route)), me.key)[0] != 405
    }
    assert offered == covered
