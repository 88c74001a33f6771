import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory_admin.serving import body_limits
from memory_admin.serving.clients import address_of

TEXTS = st.text('{[,"\\: a∀🙂')
DOCUMENTS = st.recursive(
    TEXTS | st.integers(), lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner), max_leaves=6
)


def items_in(value):
    if isinstance(value, dict):
        return max(len(value), 1) + len(value) + sum(map(items_in, value.values()))
    if isinstance(value, list):
        return max(len(value), 1) + sum(map(items_in, value))
    return int(isinstance(value, str))


@given(st.lists(DOCUMENTS, max_size=3), st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32-be"]), st.booleans())
def test_items_are_counted_exactly_whatever_the_strings_hold(document, encoding, escaped):
    body = json.dumps(document, ensure_ascii=escaped).encode(encoding)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(body_limits, "MOST_ITEMS", items_in(document))
        body_limits.check_items("/mcp", body)
        patch.setattr(body_limits, "MOST_ITEMS", items_in(document) - 1)
        with pytest.raises(body_limits.TooLarge):
            body_limits.check_items("/mcp", body)


def test_a_thousand_messages_may_each_carry_a_vector():
    line = json.dumps({"role": "user", "text": "Hello", "metadata": {"vector": [0.5] * 1536}})
    body_limits.check_items("/api/v1/users/ana/messages", f'{{"messages": [{",".join([line] * 1000)}]}}'.encode())


@pytest.mark.parametrize(
    ("forwarded", "address"),
    [
        (["198.51.100.1, 203.0.113.9"], "203.0.113.9"),
        (["198.51.100.1", "203.0.113.9:51000"], "203.0.113.9"),
        (["198.51.100.1, 2001:db8::9"], "2001:db8::9"),
        (["198.51.100.1, [2001:db8::9]:51000"], "2001:db8::9"),
    ],
)
def test_a_client_cannot_choose_its_address_even_if_every_proxy_is_trusted(monkeypatch, forwarded, address):
    scope = {"client": ("198.51.100.1", 0), "headers": [(b"x-forwarded-for", value.encode()) for value in forwarded]}
    assert address_of(scope) == scope["client"]
    monkeypatch.setenv("FORWARDED_ALLOW_IPS", "*")
    assert address_of(scope)[0] == address


def test_compose_trusts_its_gateway_alone_and_allows_the_name_of_its_web_service():
    values = dict(re.findall(r"(\w+): (.+)", (Path(__file__).parents[3] / "deploy/compose.yaml").read_text()))
    assert values["FORWARDED_ALLOW_IPS"] == f"${{FORWARDED_ALLOW_IPS:-{values['gateway']}}}"
    assert "web" in values["MEMORY_ADMIN_ALLOWED_HOSTS"].split(",")
