"""A client of the soak, who keeps its own account of what must be stored and what must be gone."""

import json
import random
import time
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

import httpx

from tests.services import eventually

COMPANIONS = ("lena", "marcus", "desk", "travel")
LOVED = ["jazz", "chess", "sushi", "hiking", "tennis", "opera", "mangoes", "poetry", "cycling", "coffee"]
CITIES = ["Lisbon", "Porto", "Ghent", "Quito", "Lyon"]
STATEMENTS = [*(f"I love {thing}." for thing in LOVED), *(f"I live in {city}." for city in CITIES)]
# An upload that a kill cut off keeps its place for ten minutes.
PATIENCE_SECONDS = 660
IMPORTED_LINES = 40


def moment(day: int, minute: int) -> str:
    return (datetime(2025, 1, 1, 10, tzinfo=UTC) + timedelta(days=day, minutes=minute)).isoformat()


class Chatter:
    def __init__(self, api: httpx.Client, user: str, seed: int) -> None:
        self.api, self.user, self.chance = api, user, random.Random(f"{seed} {user}")
        self.kept: Counter[str] = Counter()  # The texts of the lines that were acknowledged, and not deleted.
        self.erased: list[str] = []  # Words whose memory and line were deleted.
        self.forgotten: list[str] = []  # Words whose memory was deleted, so that their line is withheld.
        self.problems: list[str] = []
        self.counts: Counter[str] = Counter()

    def insist(self, method: str, path: str, *, gone_will_do: bool = False, **options: Any) -> httpx.Response:
        deadline, url = time.monotonic() + PATIENCE_SECONDS, path if "://" in path else f"/users/{self.user}{path}"
        while time.monotonic() < deadline:
            try:
                reply = self.api.request(method, url, timeout=PATIENCE_SECONDS, **options)
            except httpx.ConnectError:
                pass
            except httpx.TransportError:
                self.counts["requests cut off"] += 1
            else:
                if reply.is_success or (gone_will_do and reply.status_code == 404):
                    return reply
                if reply.status_code != 503 and "under way" not in reply.text:
                    raise RuntimeError(f"{method} {url} answered {reply.status_code}: {reply.text}")
                self.counts[f"requests answered {reply.status_code}"] += 1
            time.sleep(0.3)
        raise TimeoutError(f"{method} {url} was never answered")

    def play(self, number: int) -> None:
        """A round: one of three things, and then a context, which must hold no deleted word."""
        self.chance.choices([self._chat, self._import, self._tell_and_delete], [8, 1, 1])[0](number)
        turn = {"companion": "lena", "conversation": "new", "text": "What is my cat called?"}
        self._check_absent(self.erased + self.forgotten, self.insist("POST", "/context", json=turn).text, "a context")

    def _say(self, number: int, conversation: str, companion: str, *texts: str, wait: bool = False) -> None:
        lines = [
            {"id": f"m{number}-{n}", "role": role, "text": text, "at": moment(number, n)}
            for n, (role, text) in enumerate(zip(("user", "companion"), texts, strict=False))
        ]
        body = {"conversation": conversation, "companions": [companion], "messages": lines}
        self.insist("POST", "/messages", json=body, params={"wait": wait})

    def _chat(self, number: int) -> None:
        companion, texts = self.chance.choice(COMPANIONS), (self.chance.choice(STATEMENTS), f"Noted, on day {number}.")
        self._say(number, companion, companion, *texts)
        self.kept.update(texts)

    def _import(self, number: int) -> None:
        lines = [("user", self.chance.choice(STATEMENTS))]
        lines += [("assistant", f"Part {n} of story {number}.") for n in range(1, IMPORTED_LINES)]
        rows = [{"role": role, "text": text, "at": moment(number, n)} for n, (role, text) in enumerate(lines)]
        query = {"companion": self.chance.choice(COMPANIONS), "name": f"{number}.jsonl"}
        self.insist("PUT", "", json={})
        self.insist("POST", "/imports", content="\n".join(map(json.dumps, rows)), params=query)
        self.kept.update(text for _, text in lines)
        self.counts["imports"] += 1

    def _tell_and_delete(self, number: int) -> None:
        word = "Zor" + "".join(self.chance.choice("bdfklmnt") + self.chance.choice("aiou") for _ in range(4))
        text, conversation = f"My cat is called {word}.", f"secret-{number}"
        self._say(number, conversation, "lena", text, wait=True)
        learnt = [memory["id"] for memory in self._all("/memories") if word in memory["text"]]
        if not learnt:
            self.problems.append(f"nothing was learnt from {text!r}")
        for memory in learnt:
            self.insist("DELETE", f"/memories/{memory}", gone_will_do=True)
        if self.chance.random() < 0.5:
            self.insist("DELETE", f"/conversations/{conversation}", gone_will_do=True)
            self.erased.append(word)
        else:
            self.forgotten.append(word)
            self.kept[text] += 1
        self._say(number, conversation, "lena", text)  # A late copy, as from a client's retry queue.
        self.counts["deleted words"] += 1

    def _all(self, path: str) -> Iterator[dict[str, Any]]:
        query: dict[str, Any] = {"limit": 200}
        while True:
            page = self.insist("GET", path, params=query).json()
            yield from page["items"]
            if not page["next"]:
                return
            query["cursor"] = page["next"]

    def _check_absent(self, words: list[str], text: str, where: str) -> None:
        self.problems += [f"{word} is back in {where}" for word in words if word.lower() in text.lower()]

    def end_state(self) -> dict[str, Counter[Any]]:
        """Once the backlog is gone, which nothing here hurries."""
        ready = str(self.api.base_url.join("/readyz"))
        eventually(lambda: not self.insist("GET", ready).json()["backlog"]["people"], PATIENCE_SECONDS, every=1)
        stored = Counter(
            line["text"]
            for conversation in self._all("/conversations")
            for line in self._all(f"/conversations/{conversation['id']}/messages")
        )
        self.counts["lines"] = stored.total()
        if stored != self.kept:
            self.problems.append(f"lines lost: {dict(self.kept - stored)}; extra: {dict(stored - self.kept)}")
        memories, collective = list(self._all("/memories")), self.insist("GET", "/collective").json()
        self._check_absent(self.erased, self.insist("GET", "/export").text, "the export")
        self._check_absent(self.erased + self.forgotten, json.dumps([memories, collective]), "memories or facts")
        return {
            "memories": Counter(
                (one["text"], one["status"], *sorted((source["at"], source["companion"]) for source in one["sources"]))
                for one in memories
            ),
            # Whether a fact that fell had risen first depends on when the passes ran.
            "facts": Counter(
                (fact["text"], *sorted(fact["agents"]), fact["sessions"], fact["confidence"])
                for fact in collective["facts"]
                if fact["status"] == "active"
            ),
        }
