"""One running server for all the doors, with a scripted LLM behind it. Each test has a person of its own."""

import os
import uuid
from collections import deque

import pytest

from companions.language.echo import OPEN
from tests.scripted_llm import Reply, ScriptedLLM
from tests.services import Server


class Chats:
    """The calls that came through the proxy. The worker's are turned away, so that it learns by the rules."""

    def __init__(self):
        self.calls, self.answers = [], deque()

    def __call__(self, call):
        if OPEN not in call.everything and "seed" not in call.body:
            return Reply(status=400)
        self.calls.append(call)
        answer = self.answers.popleft() if self.answers else f"Reply number {len(self.calls)}."
        return answer() if callable(answer) else answer

    def queue(self, *answers):
        self.answers.extend(answers)

    @property
    def last(self):
        return self.calls[-1]


class Account:
    """A person as the REST API shows them: the witness of what a door did."""

    def __init__(self, api):
        self.api, self.id = api, f"u-{uuid.uuid4().hex[:8]}"
        self.call("PUT", "", {})

    def call(self, method, path, body=None, **query):
        response = self.api.request(method, f"/users/{self.id}{path}", json=body, params=query)
        assert response.status_code < 300, response.text
        return response.json() if response.content else None

    def key(self, companion=None):
        return self.call("POST", "/keys", {"companion": companion})["key"]

    def say(self, companion, text):
        body = {
            "conversation": uuid.uuid4().hex,
            "companions": [companion],
            "messages": [{"role": "user", "text": text}],
        }
        self.call("POST", "/messages", body, wait=True)

    def note(self, text):
        return self.call("POST", "/notes", {"companion": "psy-clara", "kind": "goal", "text": text, "consent": True})

    def settle(self):
        self.call("POST", "/passes", {"kind": "incremental"}, wait=True)

    def memories(self):
        self.settle()
        return self.call("GET", "/memories", status="current")["items"]

    def texts(self):
        return [memory["text"].rstrip(".") for memory in self.memories()]

    def memory(self, word):
        [found] = [memory for memory in self.memories() if word in memory["text"]]
        return found

    def forget(self, word):
        self.call("DELETE", f"/memories/{self.memory(word)['id']}")

    def facts(self):
        self.settle()
        return self.call("GET", "/collective")["facts"]

    def conversations(self):
        return self.call("GET", "/conversations")["items"]

    def lines(self):
        """Those of each conversation, the one that began first coming first."""
        threads = [self.call("GET", f"/conversations/{one['id']}/messages")["items"] for one in self.conversations()]
        return sorted(filter(None, threads), key=lambda lines: lines[0]["at"])

    def log(self):
        return [[line["text"] for line in lines] for lines in self.lines()]


@pytest.fixture(scope="session")
def scripted():
    with ScriptedLLM(Chats()) as llm:
        yield llm


@pytest.fixture
def chats(scripted):
    scripted.otherwise = Chats()
    return scripted.otherwise


@pytest.fixture(scope="session")
def server(request, tmp_path_factory, scripted, encoder):
    environment = {**scripted.environment, "LLM_API_KEY": "the-operators-key"}
    if os.environ.get("TEST_DATABASE") == "postgres":
        database = request.getfixturevalue("postgres").new_database()
        environment |= {"DATABASE_URL": database, "MEMORY_ADMIN_DB_CONNECTIONS": "4"}
    with Server(tmp_path_factory.mktemp("doors"), **environment) as running:
        yield running
        assert '"exception"' not in running.log.read_text()


@pytest.fixture(scope="session")
def api(server):
    return server.new_organization()


@pytest.fixture(scope="session")
def organization_key(api):
    return api.headers["Authorization"].split()[1]


@pytest.fixture
def ana(api):
    return Account(api)


@pytest.fixture
def ben(api):
    return Account(api)


@pytest.fixture(scope="session")
def mem0(tmp_path_factory):
    """The package reads both variables as it is imported."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MEM0_TELEMETRY", "False")
        patch.setenv("MEM0_DIR", str(tmp_path_factory.mktemp("mem0")))
        import mem0
        import mem0.exceptions

        yield mem0
