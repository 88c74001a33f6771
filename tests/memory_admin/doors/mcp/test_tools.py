import asyncio
import subprocess

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from tests.services import COMMAND, product_environment

LIST_TOOLS = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}


@pytest.fixture
def connected(server):
    def run(key, work, **options):
        async def session():
            async with (
                httpx2.AsyncClient(headers={"Authorization": f"Bearer {key}"}, timeout=120, trust_env=False) as http,
                Client(streamable_http_client(f"{server.url}/mcp", http_client=http), **options) as client,
            ):
                return await work(client)

        return asyncio.run(session())

    return run


@pytest.fixture
def agent(connected, ana):
    """Makes a caller of tools for one companion. A refusal comes back as its text."""

    def bound_to(companion):
        key = ana.key(companion)

        def call(tool, **arguments):
            result = connected(key, lambda client: client.call_tool(tool, arguments))
            return result.content[0].text if result.is_error else result.structured_content

        return call

    return bound_to


def texts(reply):
    return [memory["text"].rstrip(".") for memory in reply["memories"]]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_tools_describe_themselves_to_old_and_new_clients(connected, ana, mode):
    tools = {tool.name: tool for tool in connected(ana.key("desk"), Client.list_tools, mode=mode).tools}
    assert len(tools) == 7 and all(tool.description for tool in tools.values())
    taken = set(tools["log_message"].input_schema["properties"])
    assert taken == {"text", "conversation", "role", "id", "expires_at", "fiction"}
    assert tools["forget_memory"].annotations.destructive_hint and tools["get_context"].annotations.read_only_hint
    assert not connected(ana.key("desk"), lambda client: client.call_tool("get_context"), mode=mode).is_error


def test_an_agent_logs_recalls_searches_and_forgets(agent):
    desk = agent("desk")
    [memory] = desk("log_message", text="I live in Tromsø.", id="1")["memories"]
    assert desk("log_message", text="I live in Tromsø.", id="1") == {"logged": False, "memories": []}
    assert desk("log_message", text="I love jazz.", role="assistant")["memories"] == []
    assert "Tromsø" in desk("get_context", text="Where is home?", conversation="another")["context"]
    found = desk("search_log", query="Tromsø in the last 2 hours")
    assert found["window"] and ("I live in Tromsø.", False) in [(one["text"], one["fiction"]) for one in found["lines"]]
    assert desk("list_memories")["memories"] == [memory]

    assert desk("forget_memory", id=memory["id"]) == {"forgotten": True}
    after = [desk("get_context", text="Where is home?"), desk("search_log", query="Tromsø"), desk("list_memories")]
    assert "Tromsø" not in str(after)


def test_two_agents_reach_a_consensus_and_one_alone_never_does(agent, ana):
    desk, travel = agent("desk"), agent("travel")
    for conversation in ("one", "two", "one@travel", "mcp"):
        desk("log_message", text="I live in Lisbon.", conversation=conversation, companion="travel", session="x")
    assert ana.facts() == [] and texts(travel("list_memories")) == []
    travel("log_message", text="I live in Lisbon.")
    assert [(fact["status"], sorted(fact["agents"])) for fact in ana.facts()] == [("active", ["desk", "travel"])]
    assert "Lisbon" in agent("lena")("get_context")["context"]


def test_an_agent_gets_nothing_that_others_heard(agent, ana):
    ana.say("lena", "I play the cello.")
    ana.note("Practise the cello daily")
    desk, [thread] = agent("desk"), ana.conversations()
    answers = [
        desk("get_context", text="Which instrument?", conversation=thread["id"]),
        desk("search_log", query="cello", conversation=thread["id"]),
        desk("list_memories"),
        desk("get_associations", term="play"),
    ]
    assert "cello" not in str(answers)
    assert "No such memory" in desk("forget_memory", id=ana.memory("play")["id"])


def test_associations_tell_observed_from_inferred_and_obey_the_switch(agent, ana):
    desk = agent("desk")
    for text in ("engine cylinder", "piano melody", "engine piano"):
        desk("log_message", text=text)
    assert desk("get_associations", term="cylinder", other="melody")["confidence"] == 0.5
    assert desk("get_associations", term="cylinder")["associations"][0] == {
        "word": "engine",
        "confidence": 1,
        "inferred": False,
    }
    ana.call("PUT", "", {"memory_enabled": False})
    assert desk("get_associations", term="cylinder")["associations"] == []


def test_an_expiry_is_read_in_the_persons_zone_and_never_ends_what_others_heard(agent, ana):
    ana.call("PUT", "", {"timezone": "Asia/Tokyo"})
    ana.say("lena", "I love jazz.")
    desk = agent("desk")
    given = desk("log_message", text="I love jazz. I am allergic to pollen.", expires_at="2190-05-31")["memories"]
    assert [memory.get("expires_at") for memory in given] == [None, "2190-06-01T00:00:00+09:00"]
    assert "in the past" in desk("log_message", text="I love tea.", expires_at="2024-05-31")
    assert "expires_at" in desk("log_message", text="I love tea.", expires_at="soon")
    assert "tea" not in str(ana.log())


def test_a_story_needs_a_conversation_of_its_own_and_teaches_nothing(agent, ana):
    desk = agent("desk")
    assert "conversation of its own" in desk("log_message", text="I live in Gondor.", fiction=True)
    desk("log_message", text="I live in Gondor.", conversation="tale", fiction=True)
    desk("log_message", text="I work as a blacksmith.", conversation="tale")
    assert ana.texts() == [] and [one["fiction"] for one in ana.conversations()] == [True]


def test_follow_ups_are_those_of_the_agents_own_view(agent, ana):
    ana.say("desk", "I'm going to Rome next week.")
    [coming] = agent("desk")("list_follow_ups")["follow_ups"]
    assert "Rome" in coming["text"] and coming["said_at"] < coming["starts_at"] < coming["ends_at"]
    assert agent("travel")("list_follow_ups")["follow_ups"] == []


def test_bad_input_is_told_to_the_model_and_kept_out_of_the_servers_log(agent, server):
    desk = agent("desk")
    assert "text: This must not be empty" in desk("log_message", text="")
    assert "role" in desk("log_message", text="Xanadu", role="Xanadu")
    assert "Xanadu" not in server.log.read_text()


def test_only_a_bound_personal_key_gets_in(server, ana, organization_key):
    def answer(key, **headers):
        headers |= {"Authorization": f"Bearer {key}", "Accept": "application/json, text/event-stream"}
        return httpx2.post(f"{server.url}/mcp", json=LIST_TOOLS, headers=headers, trust_env=False)

    for key in (organization_key, ana.key()):
        assert answer(key).status_code == 403 and "bound to one companion" in answer(key).json()["error"]["message"]
    assert answer("wrong").status_code == 401
    key = ana.key("desk")
    assert [answer(key, Origin=origin).status_code for origin in (server.url, "https://other.example")] == [200, 403]


def test_stdio_shares_the_servers_data_and_notices_a_revoked_key(server, ana):
    async def session():
        environment = server.environment | {"MEMORY_ADMIN_KEY": ana.key("desk")}
        async with Client(StdioServerParameters(command=COMMAND, args=["mcp"], env=environment)) as client:
            logged = await client.call_tool("log_message", {"text": "I live in Lisbon."})
            assert texts(logged.structured_content) == ana.texts() == ["I live in Lisbon"]
            [key] = ana.call("GET", "/keys")["items"]
            ana.call("DELETE", f"/keys/{key['id']}")
            assert "revoked" in (await client.call_tool("list_memories")).content[0].text

    asyncio.run(session())


def test_stdio_without_a_key_names_the_variable(tmp_path):
    environment = product_environment(tmp_path, MEMORY_ADMIN_KEY="")
    done = subprocess.run([COMMAND, "mcp"], env=environment, capture_output=True, text=True)
    assert done.returncode == 1 and "MEMORY_ADMIN_KEY" in done.stderr and not done.stdout
