import asyncio

import httpx
import pytest

from memory_admin.actions.people import issue_personal_key
from memory_admin.asgi import application

LISTED, ALLOWED = "https://chat.example", "access-control-allow-origin"
DOORS = ["/api/v1/users/me", "/v1/models", "/mem0/v1/ping/", "/mcp"]
ASKING = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization, x-stainless-os"}


def call(method, path, origin, headers, **more):
    async def send():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(application), base_url="http://localhost") as client:
            return await client.request(method, path, headers={"Origin": origin, **headers}, **more)

    return asyncio.run(send())


@pytest.mark.django_db(transaction=True)
def test_a_listed_origin_may_call_every_door_and_no_page(owner, settings):
    key = {"Authorization": f"Bearer {issue_personal_key(owner, companion='lena')[1]}"}
    assert ALLOWED not in call("GET", "/v1/models", LISTED, key).headers

    settings.CORS_ALLOWED_ORIGINS = [LISTED]
    for path in DOORS:
        asked = call("OPTIONS", path, LISTED, ASKING)
        assert (asked.status_code, asked.headers[ALLOWED]) == (204, LISTED)
        assert "authorization" in asked.headers["access-control-allow-headers"]
        refused = call("GET", path, LISTED, {})
        assert (refused.status_code, refused.headers[ALLOWED]) == (401, LISTED)
        assert "access-control-allow-credentials" not in refused.headers
        assert ALLOWED not in call("OPTIONS", path, "https://other.example", ASKING).headers
    assert call("GET", "/v1/models", LISTED, key).headers[ALLOWED] == LISTED
    assert ALLOWED not in call("GET", "/settings/connect/", LISTED, {}).headers
