"""The SDK's client connects with nothing but the address."""

import asyncio
import re
from urllib.parse import parse_qsl, urlsplit

import httpx2
import pytest
from mcp import Client
from mcp.client.auth import OAuthClientProvider
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.auth import AuthorizationCodeResult, OAuthClientMetadata

PASSWORD = "a long enough password"


def submit(browser, page, **fields):
    [token] = set(re.findall(r'name="csrfmiddlewaretoken" value="([^"]+)"', page.text))
    return browser.post(str(page.url), data={"csrfmiddlewaretoken": token, **fields})


class Assistant:
    """What an app keeps, and the person at their browser, who picks each of `companions` in turn."""

    def __init__(self, browser, login, *companions):
        self.browser, self.login, self.companions = browser, login, list(companions)
        self.tokens = self.registration = None

    async def get_tokens(self):
        return self.tokens

    async def set_tokens(self, tokens):
        self.tokens = tokens

    async def get_client_info(self):
        return self.registration

    async def set_client_info(self, registration):
        self.registration = registration

    async def open(self, address):
        page = self.browser.get(address, follow_redirects=True)
        if page.url.path == "/sign-in/":
            page = self.browser.send(submit(self.browser, page, username=self.login, password=PASSWORD).next_request)
        self.back = submit(self.browser, page, allow="", companion=self.companions.pop(0)).headers["Location"]

    async def come_back(self):
        return AuthorizationCodeResult(**dict(parse_qsl(urlsplit(self.back).query)))


@pytest.fixture
def browser_of_a_member(api):
    """They have the login `olga`, and are signed out."""
    with httpx2.Client(trust_env=False) as browser:
        invitation = browser.get(api.post("/invitations", json={}).json()["url"])
        assert submit(browser, invitation, login="olga", password1=PASSWORD, password2=PASSWORD).is_redirect
        browser.cookies.clear()
        yield browser


def test_an_assistant_registers_is_let_in_refreshes_and_is_shut_out_by_revoking(server, browser_of_a_member):
    browser, address = browser_of_a_member, f"{server.url}/mcp"
    assistant = Assistant(browser, "olga", "desk", "travel")
    about = OAuthClientMetadata(client_name="Helper", redirect_uris=["https://assistant.example/done"])
    auth = OAuthClientProvider(address, about, assistant, assistant.open, assistant.come_back)

    async def session():
        async with (
            httpx2.AsyncClient(auth=auth, timeout=120, trust_env=False) as http,
            Client(streamable_http_client(address, http_client=http)) as client,
        ):

            async def remembered():
                return str((await client.call_tool("list_memories")).structured_content)

            await client.call_tool("log_message", {"text": "I live in Lisbon."})
            first = assistant.tokens
            auth.context.token_expiry_time = 1
            assert "Lisbon" in await remembered()
            assert assistant.tokens.refresh_token != first.refresh_token and assistant.companions == ["travel"]

            account = browser.get(f"{server.url}/settings/account/")
            assert "Helper (assistant.example)" in account.text and "Bound to desk" in account.text
            revoking = re.search(r"/settings/account/keys/\d+/revoke/", account.text)[0]
            submit(browser, browser.get(server.url + revoking))
            assert "Lisbon" not in await remembered() and assistant.companions == []

    asyncio.run(session())


def test_a_request_with_no_key_is_told_where_to_begin_unless_the_host_is_not_ours(server):
    def challenge(**headers):
        answer = httpx2.post(f"{server.url}/mcp", json={}, headers=headers, trust_env=False)
        assert answer.status_code == 401
        return answer.headers["WWW-Authenticate"]

    assert f'resource_metadata="{server.url}/.well-known/oauth-protected-resource/mcp"' in challenge()
    assert challenge(Host="other.example") == "Bearer"
