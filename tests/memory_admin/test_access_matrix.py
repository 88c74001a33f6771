"""Every route by every role and tenant. It walks the URLconf, so a new route fails here until it is classified."""

import re
from contextlib import contextmanager

import pytest
from django.db import transaction
from django.test import Client
from django.urls import get_resolver

from companions.accounts.caching import clear_caches
from companions.accounts.keys import issue_key
from companions.accounts.links import issue_link
from companions.accounts.models import ApiKey, Link, Role
from memory_admin.doors.api.app import api
from tests.people import day
from tests.screens import signed_in_as

SECRET = "Zanzibar"

# The least that a key must reach, for each operation of the REST API.
COMPANION, PERSON, ORGANIZATION = range(3)
OPERATIONS = {
    COMPANION: """post_messages search get_context get_opener list_memories get_memory delete_memory add_note
        get_collective get_person list_companions list_companions_of_person get_associations count_associations
        list_declarations declare retract list_follow_ups""",
    PERSON: """list_conversations list_messages list_messages_of_day get_activity get_message delete_message
        delete_conversation list_topics put_topic add_memory delete_all_memories correct_memory mark_still_true
        post_pass put_person delete_person get_progress list_keys create_key revoke_key get_companion put_own_companion
        delete_own_companion export_person create_import list_imports get_import cancel_import
        list_access_to_person put_private put_expiry list_requests withdraw_request put_fiction
        answer_import put_import_fiction undo_import""",
    ORGANIZATION: """list_trace list_people create_sign_in_link get_organization put_organization get_overview
        list_rollups put_membership list_invitations create_invitation withdraw_invitation put_retired list_failures
        retry_failures put_companion list_access_log download_access_log list_webhooks create_webhook put_webhook
        delete_webhook replace_webhook_secret send_test_delivery list_deliveries retry_delivery
        get_psychologists put_psychologists list_organization_keys
        create_organization_key revoke_organization_key get_checklist""",
}
NEEDS = {name: level for level, names in OPERATIONS.items() for name in names.split()}

# Who may open each page, by the start of its route. The first match counts.
PAGES = [
    ("anyone", ("sign-in/", "sign-out/", "link/", "forgotten-password/", "healthz", "readyz", "admin/login/")),
    ("anyone", (".well-known/", "oauth/register", "oauth/token", "oauth/revoke")),
    ("fully signed in", ("oauth/authorize",)),
    ("token", ("metrics",)),
    ("key", ("api/v1/", "v1/", "mem0/")),
    ("staff", ("admin/",)),
    ("admin", ("collective/", "organization/", "get-started/")),
    ("signed in", ("settings/account/keys/<int:pk>/revoke/",)),
    ("fully signed in", ("settings/connect/", "settings/account/password/", "settings/account/keys/")),
    ("fully signed in", ("settings/account/sso/",)),
    ("signed in", ("settings/", "history/", "chat/")),
]


def routes(patterns=None, prefix=""):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        if hasattr(pattern, "url_patterns"):
            yield from routes(pattern.url_patterns, prefix + str(pattern.pattern))
        else:
            yield prefix + str(pattern.pattern)


def audience_of(route):
    return "signed in" if not route else next(who for who, starts in PAGES if route.startswith(starts))


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)
    clear_caches()


def body_of(response):
    return b"".join(response.streaming_content) if response.streaming else response.content


@pytest.fixture
def things(me, admin, settings, tmp_path):
    """The owner's objects, by the names that routes and bodies give them."""
    settings.DATA_DIR = tmp_path  # An upload is left waiting.
    me.call("PUT", "/companions/mine", {"name": "Mine"})
    me.say("lena", f"I live in {SECRET} near the old harbour.", day(0), "home", id="m1")
    declared = {"companion": "lena", "kind": "relation", "term": SECRET, "other": "ferry"}
    imported = me.call("POST", "/imports", '{"role": "user", "text": "Hello"}', companion="lena", wait=True)
    me.send("POST", "/imports", "speaker,text\nKit,Hi\n", companion="lena", wait=True)
    # No worker runs here, so nothing is sent to either address.
    webhook = admin.organization.webhooks.create(url="https://receiver.invalid/", events=["person.deleted"])
    return {
        **declared,
        "webhook": webhook.pk,
        "delivery": webhook.deliveries.create(event="webhook.test").pk,
        "url": "https://receiver.invalid/another",
        "user": "u-owner",
        "conversation": "home",
        "message": "m1",
        "memory": (memory := me.memories()[0]["id"]),
        "uid": memory,
        "topic": me.call("GET", "/topics")["items"][0]["id"],
        "key": me.call("POST", "/keys", {})["id"],
        "declaration": me.call("POST", "/associations/declarations", declared)["id"],
        "invitation": issue_link(Link.Purpose.INVITATION, organization=admin.organization)[0].pk,
        "job": imported["id"],
        "job_with_question": me.call("GET", "/imports")["items"][0]["id"],
        "slug": "mine",
        "q": "harbour",
        "text": "I love chess",
        "name": "Name",
        "month": "2026-03",
        "day": "2026-03-02",
        "companions": ["lena"],
        "messages": [{"role": "user", "text": "Hello"}],
        "consent": True,
        "private": True,
        "fiction": True,
        "expires_at": None,
        "asked": me.person.chat_requests.create(message=me.person.messages.first(), kind="remember").pk,
        "retired": True,
        "offered": False,
        "promotable": ["identity"],
    }


def requests_to_the_api(things):
    """A valid request for each operation, made from its schema."""
    schema = api.get_openapi_schema()
    special = {
        "add_note": {"companion": "doc", "kind": "goal"},
        "answer_import": {"job": things["job_with_question"]},
        "post_pass": {"kind": "deep"},
        "put_companion": {"slug": "lena", "kind": "companion"},
        "put_retired": {"slug": "lena"},
        "revoke_organization_key": {"key": ApiKey.objects.filter(person=None).earliest("pk").pk},
    }
    for path, methods in schema["paths"].items():
        for method, operation in methods.items():
            name = operation["summary"].lower().replace(" ", "_")
            values = things | special.get(name, {})
            query = {
                p["name"]: values[p["name"]] for p in operation["parameters"] if p["in"] == "query" and p["required"]
            }
            shape = re.search(r"#/components/schemas/(\w+)", str(operation.get("requestBody", "")))
            required = schema["components"]["schemas"][shape[1]].get("required", []) if shape else []
            body = {field: values[field] for field in required}
            if name == "create_import":
                body, query = {"role": "user", "text": "Hi"}, {"companion": "lena"}
            yield name, method, path.format(**values), query, body


def send(key, method, path, query, body):
    client = Client(headers={"Authorization": f"Bearer {key}"} if key else {})
    data = {} if method == "get" else {"data": body, "content_type": "application/json"}
    with undone():
        response = getattr(client, method)(path, query_params=query, **data)
        return response.status_code, body_of(response).decode()


def test_every_api_operation_by_every_key(things, owner, teammate, stranger, organization):
    def key(person=None, companion="", of=organization):
        return issue_key(of, person=person, companion_slug=companion)[1]

    keys = {ORGANIZATION: key(), PERSON: key(owner), COMPANION: key(owner, "lena"), "doc": key(owner, "doc")}
    others = {"teammate": key(teammate), "stranger": key(of=stranger.organization)}
    requests = list(requests_to_the_api(things))
    assert {name for name, *_ in requests} == set(NEEDS)
    wrong = []
    for name, *request in requests:
        outcomes = {"no key": (send(None, *request)[0], {401})}
        for level in (COMPANION, PERSON, ORGANIZATION):
            status, _ = send(keys["doc" if (name, level) == ("add_note", COMPANION) else level], *request)
            outcomes[level] = (status, {200, 201, 202, 204} if level >= NEEDS[name] else {403})
        for who, secret in others.items():
            status, text = send(secret, *request)
            assert SECRET.lower() not in text.lower() and ("u-owner" not in text or name == "put_person"), (name, who)
            creates_a_namesake = who == "stranger" and name in (
                "put_person",
                "post_messages",
                "add_memory",
                "put_own_companion",
                "create_import",
            )
            if ("u-owner" in request[1] and not creates_a_namesake) or re.search(
                r"/(invitations|webhooks)/\d", request[1]
            ):
                outcomes[who] = (status, {404, 403} if NEEDS[name] == ORGANIZATION and who == "teammate" else {404})
        wrong += [(name, who, status) for who, (status, allowed) in outcomes.items() if status not in allowed]
    assert not wrong


def test_the_other_doors_need_a_key_and_keep_tenants_apart(things, teammate, stranger, organization):
    others = [issue_key(organization, person=teammate)[1], issue_key(stranger.organization)[1]]
    scope = {"user_id": "u-owner"}
    body = {"query": "harbour", "filters": scope, "text": "x", "model": "lena", "user": "u-owner"}
    body["messages"] = [{"role": "user", "content": "Hello"}]
    doors = [route for route in routes() if re.match("(v1|mem0)/.", route)]
    assert len(doors) >= 11
    for route in doors:
        path = "/" + re.sub(r"<[^>]+>", things["memory"], route)
        for method in ("get", "post", "put", "delete"):
            assert send(None, method, path, scope, body)[0] in (401, 405), (method, route)
            for secret in others:
                status, text = send(secret, method, path, scope, body)
                assert SECRET not in text and status != 500, (method, route)
                assert "<str:memory_id>" not in route or status >= 400, (method, route)


def addresses_of_pages(things, owner):
    """Each page's route, who may open it, and an address of it that names the owner's objects."""
    pks = {"conversations": owner.conversations.first().pk, "lines": owner.messages.first().pk, "keys": things["key"]}
    pks["requests"] = things["asked"]
    pks |= {"people": owner.pk, "invitations": things["invitation"], "webhooks": things["webhook"]}
    for route in dict.fromkeys(routes()):
        if audience_of(route) == "key" or "(?P" in route or route == "admin/logout/":
            continue
        values = things | {"pk": next((pk for word, pk in pks.items() if f"{word}/<" in route), None)}
        path = "/" + re.sub(r"<(?:\w+:)?(\w+)>", lambda name, values=values: str(values.get(name[1], owner.pk)), route)
        yield route, audience_of(route), path


def test_every_page_by_every_role(things, owner, teammate, admin, stranger, me):
    operator = admin.organization.people.create(user_id="u-staff", is_staff=True, role=Role.PLATFORM_ADMIN)
    everyone = {"signed in", "fully signed in"}
    visitors = {
        "member": (signed_in_as(teammate), everyone),
        "admin": (signed_in_as(admin), everyone | {"admin"}),
        "other organization's platform admin": (signed_in_as(stranger), everyone | {"admin"}),
        "staff": (signed_in_as(operator), everyone | {"admin", "staff"}),
        "staff by a host app's link": (signed_in_as(operator, Link.Purpose.OWN_PAGES), {"signed in"}),
        "nobody": (Client(), set()),
    }
    wrong = []
    for route, audience, path in addresses_of_pages(things, owner):
        if audience in ("anyone", "token"):
            continue
        for who, (client, may_open) in visitors.items():
            for method in ("get", "post"):
                cookies = client.cookies.copy()
                with undone():
                    response = getattr(client, method)(
                        path, {"c": "home", "mark": "pin"} if audience != "staff" else {}
                    )
                    status, text = response.status_code, body_of(response).decode()
                client.cookies.update(cookies)
                to_sign_in = status == 302 and re.match(r"/(admin/login|sign-in)/", response["Location"])
                if audience not in may_open:
                    right = to_sign_in or status in (403, 405)
                elif "<" in route and audience != "staff" and (audience != "admin" or "other" in who):
                    right = status in (403, 404, 405)
                else:
                    right = status < 500
                if not right or SECRET.lower() in text.lower():
                    wrong.append((who, method, route, status))
    assert not wrong


@pytest.mark.parametrize("method", ["post", "put", "patch", "delete"])
def test_the_collective_screen_takes_nothing_but_get_and_head(admin, client, method):
    client.force_login(admin)
    screens = [route for route in routes() if route.startswith("collective/")]
    assert screens and {getattr(client, method)(f"/{route}").status_code for route in screens} == {405}
