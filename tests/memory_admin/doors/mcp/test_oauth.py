"""OAuth's rules, a request at a time. test_connecting.py goes through the whole flow with the SDK's client."""

import base64
import hashlib
import re
from datetime import timedelta
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from django.db.models import F
from django.test import Client

from companions.accounts.models import Link
from memory_admin.actions.grants.models import Grant, Token
from memory_admin.actions.grants.tokens import caller_for_key_or_token
from tests.screens import link_in, signed_in_as, text_of

ISSUER, BACK = "http://localhost", "https://assistant.example/done"
VERIFIER = "v" * 43
CHALLENGE = base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).decode().rstrip("=")
HERE = {"SERVER_NAME": "localhost"}


def register(**fields):
    body = {"client_name": "Helper", "redirect_uris": [BACK], "token_endpoint_auth_method": "none", **fields}
    return Client(enforce_csrf_checks=True).post("/oauth/register", body, "application/json", **HERE)


def query_of(address):
    return dict(parse_qsl(urlsplit(address).query))


class App:
    def __init__(self, person, **registration):
        self.browser, self.registered = signed_in_as(person), register(**registration).json()

    def address(self, **changes):
        asked = {
            "response_type": "code",
            "client_id": self.registered["client_id"],
            "redirect_uri": self.registered["redirect_uris"][0],
            "state": "a b&c",
            "code_challenge": CHALLENGE,
            "code_challenge_method": "S256",
            "resource": f"{ISSUER}/mcp",
        }
        return "/oauth/authorize?" + urlencode({name: one for name, one in (asked | changes).items() if one})

    def ask(self, **changes):
        return self.browser.get(self.address(**changes), **HERE)

    def answer(self, form, **changes):
        return self.browser.post(self.address(**changes), form, **HERE)

    def code(self, companion="desk"):
        return query_of(self.answer({"allow": "", "companion": companion})["Location"])["code"]

    def post(self, path, **form):
        own = {name: self.registered[name] for name in ("client_id", "client_secret") if name in self.registered}
        form = {name: one for name, one in (own | form).items() if one is not None}
        return Client(enforce_csrf_checks=True).post(path, form, **HERE).json()

    def exchange(self, code, **changes):
        form = {"code": code, "code_verifier": VERIFIER, "redirect_uri": self.registered["redirect_uris"][0]}
        return self.post("/oauth/token", **{"grant_type": "authorization_code", **form, **changes})

    def connect(self, companion="desk"):
        return self.exchange(self.code(companion))

    def refresh(self, tokens, **more):
        return self.post("/oauth/token", grant_type="refresh_token", refresh_token=tokens["refresh_token"], **more)


@pytest.fixture
def app(owner):
    return App(owner)


def works(tokens):
    return caller_for_key_or_token(tokens["access_token"]) is not None


def let_pass(**time):
    Token.objects.update(expires_at=F("expires_at") - timedelta(**time))


def test_a_grant_is_one_bound_key_that_the_person_sees_and_revokes(app, me, owner):
    back = query_of(app.answer({"allow": "", "companion": "desk"})["Location"])
    assert (back["state"], back["iss"]) == ("a b&c", ISSUER) and me.call("GET", "/keys")["items"] == []
    tokens = app.refresh(app.exchange(back["code"]), scope="memory offline_access")
    caller = caller_for_key_or_token(tokens["access_token"])
    assert (caller.person("me"), caller.bound, tokens["scope"]) == (owner, "desk", "memory")
    [key] = me.call("GET", "/keys")["items"]
    assert (key["name"], key["companion"]) == ("Helper (assistant.example)", "desk") and key["last_used_at"]
    assert "Helper (assistant.example)" in text_of(app.browser.get("/settings/account/"))

    app.browser.post(f"/settings/account/keys/{key['id']}/revoke/")
    assert not works(tokens) and app.refresh(tokens)["error"] == "invalid_grant"
    logged = owner.organization.access_log.filter(key=key["id"]).order_by("pk")
    assert [(one.action, one.details) for one in logged] == [("key_created", {}), ("key_revoked", {})]


def test_a_token_opens_no_other_door_and_is_stored_only_as_a_hash(app):
    tokens = app.connect()
    bearer = Client(headers={"Authorization": f"Bearer {tokens['access_token']}"})
    assert {bearer.get(path).status_code for path in ("/api/v1/users/me", "/v1/models", "/mem0/v1/ping/")} == {401}
    assert not works({"access_token": tokens["refresh_token"]})
    assert app.refresh({"refresh_token": tokens["access_token"]})["error"] == "invalid_grant"
    assert tokens["access_token"][4:] not in str([*Token.objects.values(), *Grant.objects.values()])


def test_the_page_says_who_gets_access_and_keeps_the_apps_name_as_text(owner):
    page = App(owner, client_name="<b>Bank</b>\u202e\n of Trust").ask()
    assert "Let “<b>Bank</b> of Trust” use your memory? Access goes to assistant.example." in text_of(page)
    assert "<b>Bank" not in page.text and "checked" not in page.text
    assert "frame-ancestors 'none'" in page["Content-Security-Policy"]
    assert {"+new", "lena", "desk", "doc"} <= set(re.findall(r'name="companion" value="([^"]+)"', page.text))
    local = App(owner, client_name=None, redirect_uris=["http://127.0.0.1:1234/done"]).ask()
    assert "Let this app use your memory? Access goes to a program on this device" in text_of(local)


def test_the_person_can_give_the_app_a_new_companion_whose_deletion_ends_the_grant(app, me):
    tokens, waiting = app.connect("+new"), app.code("helper")
    assert caller_for_key_or_token(tokens["access_token"]).bound == "helper"
    me.call("DELETE", "/companions/helper")
    assert not works(tokens) and app.exchange(waiting)["error"] == "invalid_grant"


def test_nothing_is_granted_without_the_persons_own_choice(app, owner, teammate):
    assert query_of(app.answer({"deny": "", "companion": "desk"})["Location"])["error"] == "access_denied"
    teammate.own_companions.create(organization=teammate.organization, slug="theirs", name="Theirs")
    owner.organization.companions.filter(slug="travel").update(retired=True)
    for slug in ("", "nobody", "theirs", "travel"):
        assert "Choose the companion" in text_of(app.answer({"allow": "", "companion": slug}))
    assert app.ask(allow="1", companion="desk").status_code == 200

    allowing = {"allow": "", "companion": "desk"}
    assert Client().post(app.address(), allowing, **HERE)["Location"].startswith("/sign-in/?next=/oauth/authorize")
    assert signed_in_as(owner, Link.Purpose.OWN_PAGES).post(app.address(), allowing, **HERE).status_code == 403
    without_form_token = Client(enforce_csrf_checks=True)
    without_form_token.force_login(owner)
    assert without_form_token.post(app.address(), allowing, **HERE).status_code == 403
    assert not Grant.objects.exists()


def test_a_faulty_request_gets_a_page_and_a_way_back_only_to_a_registered_address(app):
    for changes, error in [
        ({"code_challenge": None, "code_challenge_method": None}, "invalid_request"),
        ({"code_challenge_method": None}, "invalid_request"),
        ({"code_challenge_method": "plain"}, "invalid_request"),
        ({"code_challenge": "short"}, "invalid_request"),
        ({"response_type": "token"}, "unsupported_response_type"),
        ({"resource": "https://other.example/mcp"}, "invalid_target"),
    ]:
        page = app.answer({"allow": "", "companion": "desk"}, **changes)
        back = link_in(page, "Go back to the app")
        assert page.status_code == 400 and back.startswith(BACK) and query_of(back)["error"] == error, changes
    for changes in [
        {"client_id": app.registered["client_id"] + "x"},
        {"client_id": "é\0"},
        {"client_id": None},
        {"redirect_uri": f"{BACK}/../else"},
        {"redirect_uri": "https://assistant.example:8443/done"},
        {"redirect_uri": "http://["},
    ]:
        page = app.answer({"allow": "", "companion": "desk"}, **changes)
        assert page.status_code == 400 and "Go back to the app" not in page.text, changes
    assert "only over HTTPS" in text_of(app.browser.get(app.address()))
    assert not Grant.objects.exists()


def test_a_program_on_the_persons_device_may_listen_on_any_port(owner):
    app = App(owner, redirect_uris=["http://127.0.0.1:1234/done"])
    addresses = ["http://127.0.0.1:4321/done", "http://127.0.0.1:1234/else", "http://evil.example@127.0.0.1/done"]
    assert [app.ask(redirect_uri=one).status_code for one in addresses] == [200, 400, 400]
    assert app.ask(redirect_uri=None, resource=None, scope="made-up").status_code == 200


def test_only_safe_addresses_are_registered(db):
    safe = ["https://a.example/x?y=1", "http://[::1]:9/", "com.example.app:/done", "cursor://editor/done"]
    assert register(redirect_uris=safe, logo_uri=7).json()["redirect_uris"] == safe
    unsafe = ["javascript:alert(1)", "data:text/html,x", "file:///x", "http://a.example/", "https://a.example/#x", ""]
    unsafe += ["https://a.example@b.example/", "https://b.example\\.a.example/", "https://а.example/", "https:/x"]
    too_many = [f"https://{hashlib.sha256(bytes([n])).hexdigest()}.example/" for n in range(99)]
    for addresses in [*([BACK, one] for one in unsafe), [], None, BACK, ["https://a.example:x/"], too_many]:
        assert register(redirect_uris=addresses).json()["error"] == "invalid_redirect_uri", addresses
    for fields in ({"token_endpoint_auth_method": "private_key_jwt"}, {"client_name": 1}, {"more": "x" * 70_000}):
        assert register(**fields).json()["error"] == "invalid_client_metadata"


def test_a_code_works_only_for_its_client_with_its_verifier_and_in_time(app, owner):
    code = app.code()
    wrong = [{"code_verifier": "w" * 43}, {"code_verifier": None}, {"redirect_uri": f"{BACK}2"}, {"grant_type": "é"}]
    wrong += [{"client_id": register().json()["client_id"]}, {"resource": "https://other.example/mcp"}]
    for changes in wrong:
        assert "error" in app.exchange(code, **changes), changes
    assert works(app.exchange(code))
    late = app.code()
    let_pass(minutes=6)
    assert app.exchange(late)["error"] == "invalid_grant"


def test_a_client_that_was_given_a_secret_must_show_it(owner):
    app = App(owner, token_endpoint_auth_method=None)
    code = app.code()
    assert {app.exchange(code, client_secret=secret)["error"] for secret in (None, "wrong", "é")} == {"invalid_client"}
    assert works(app.exchange(code))


def test_a_code_or_refresh_token_that_is_used_twice_ends_its_grant_and_no_other(app, me):
    bystander = app.connect()
    tokens = app.exchange(code := app.code())
    assert app.exchange(code)["error"] == "invalid_grant" and not works(tokens)
    second = app.refresh(first := app.connect())
    assert works(first) and works(second)
    assert app.refresh(first)["error"] == app.refresh(second)["error"] == "invalid_grant" and not works(second)
    assert works(bystander) and len(me.call("GET", "/keys")["items"]) == 1


def test_tokens_lapse_and_what_has_lapsed_is_cleared_away(app, me):
    tokens = app.connect()
    let_pass(minutes=61)
    assert not works(tokens) and works(tokens := app.refresh(tokens))
    assert sorted(Token.objects.values_list("kind", flat=True)) == ["access", "refresh", "refresh"]
    app.code()
    let_pass(days=91)
    assert app.refresh(tokens)["error"] == "invalid_grant"
    app.connect()
    assert Grant.objects.count() == len(me.call("GET", "/keys")["items"]) == 1


@pytest.mark.parametrize("kind", ["access_token", "refresh_token"])
def test_an_app_can_give_its_grant_back_and_no_other_app_can(app, me, owner, kind):
    tokens, other = app.connect(), App(owner)
    assert "error" in other.post("/oauth/revoke", token=tokens[kind]) and "error" in other.refresh(tokens)
    assert works(tokens)
    assert app.post("/oauth/revoke", token=tokens[kind]) == app.post("/oauth/revoke", token="unknown") == {}
    assert not works(tokens) and me.call("GET", "/keys")["items"] == []


def test_a_deactivated_person_grants_nothing_and_a_deleted_one_leaves_nothing(app, me, owner):
    tokens, code = app.connect(), app.code()
    owner.organization.people.filter(pk=owner.pk).update(is_active=False)
    assert not works(tokens) and app.refresh(tokens)["error"] == app.exchange(code)["error"] == "invalid_grant"
    me.call("DELETE")
    assert not Grant.objects.exists() and not Token.objects.exists()


def test_discovery_gives_the_public_address(db, settings):
    settings.PUBLIC_URL = "https://memory.example"
    for path in ("", "/mcp"):
        resource = Client().get(f"/.well-known/oauth-protected-resource{path}").json()
        assert resource["resource"] == "https://memory.example/mcp"
    server = Client().get("/.well-known/oauth-authorization-server").json()
    assert resource["authorization_servers"] == [server["issuer"]] == ["https://memory.example"]
    assert server["token_endpoint"] == "https://memory.example/oauth/token"
