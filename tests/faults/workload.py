"""Several clients who write the same history each time, resending until they are answered."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx

from tests.people import day
from tests.services import eventually

PEOPLE = ("ana", "ben")
FORGOTTEN = "I work as a beekeeper."
SCRIPT = [
    ("lena", "I live in Lisbon."),
    ("marcus", "I love jazz."),
    ("marcus", "I live in Lisbon."),
    ("desk", "Please move the budget review to Thursday."),
    ("lena", "I love jazz."),
    ("desk", "I'm allergic to peanuts."),
    ("travel", "I'm allergic to peanuts."),
    ("desk", "I love jazz."),
    ("lena", "I live in Porto."),
    ("travel", "I live in Porto."),
    ("lena", "I love jazz."),
    ("marcus", "Ugh, the thunderstorm just knocked over the ladder."),
]


class Workload:
    def __init__(self, api, name):
        self.api, self.users = api, [f"/users/{name}-{person}" for person in PEOPLE]
        self.refusals = []
        for user in self.users:
            self.say(user, "lena", FORGOTTEN, -1, wait=True)
        self.doomed = {user: api.get(f"{user}/memories").json()["items"][0]["id"] for user in self.users}

    def insist(self, method, path, **options):
        """The first answer that is not a 503. Any other server error fails the test."""
        for _ in range(1200):
            try:
                reply = self.api.request(method, path, **options)
            except httpx.TransportError:
                time.sleep(0.1)
                continue
            if reply.status_code != 503:
                assert reply.status_code < 500, reply.text
                return reply
            self.refusals.append(reply.text)
            time.sleep(0.1)
        raise AssertionError("never answered")

    def say(self, user, companion, text, number, **query):
        line = {"role": "user", "text": text, "id": f"m{number}", "at": day(number).isoformat()}
        body = {"conversation": companion, "companions": [companion], "messages": [line]}
        self.insist("POST", f"{user}/messages", json=body, params=query).raise_for_status()

    def forget(self, user):
        assert self.insist("DELETE", f"{user}/memories/{self.doomed[user]}").status_code in (204, 404)

    def write(self, users=None):
        """Two clients for each person, who take turns with the script."""

        def client(user, turn):
            if turn == 0:
                self.forget(user)
                self.say(user, "lena", FORGOTTEN, -1)
            for number in range(turn, len(SCRIPT), 2):
                self.say(user, *SCRIPT[number], number)

        with ThreadPoolExecutor(2 * len(self.users)) as pool:
            for done in [pool.submit(client, user, turn) for user in users or self.users for turn in (0, 1)]:
                done.result()

    def end_state(self):
        """Once the backlog is gone, which nothing here hurries."""
        ready = str(self.api.base_url.join("/readyz"))
        eventually(lambda: not self.insist("GET", ready).json()["backlog"]["people"], what="the backlog", every=0.2)
        return [self._state(user) for user in self.users]

    def _state(self, user):
        conversations = self.api.get(f"{user}/conversations").json()["items"]
        lines = [
            line["id"]
            for conversation in conversations
            for line in self.api.get(f"{user}/conversations/{conversation['id']}/messages").json()["items"]
        ]
        memories = self.api.get(f"{user}/memories").json()["items"]
        facts = self.api.get(f"{user}/collective").json()["facts"]
        self._check_trace(user, facts)
        return {
            "lines": sorted(lines),
            "memories": sorted((m["text"], m["status"], [s["message"] for s in m["sources"]]) for m in memories),
            "facts": sorted(
                (f["text"], sorted(f["agents"]), f["sessions"], f["confidence"])
                for f in facts
                if f["status"] == "active"
            ),
        }

    def _check_trace(self, user, facts):
        """How work was batched decides how many entries there are, but none may be doubled or missing."""
        trace = self.api.get("/trace", params={"user": user.rpartition("/")[2], "limit": 200}).json()["items"]
        counts = Counter((entry["event"], entry["fact"]) for entry in trace)
        for fact in facts:
            assert counts["promoted", fact["id"]] == 1
            assert counts["invalidated", fact["id"]] == (fact["status"] == "invalidated")
            assert counts["reinforced", fact["id"]] <= fact["sessions"] - 2
        versions = sorted(entry["version"] for entry in trace if entry["event"] == "profile_regenerated")
        assert versions == list(range(1, len(versions) + 1))
