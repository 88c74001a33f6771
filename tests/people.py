"""The product as tests drive it: through its REST API, in process."""

import uuid
from datetime import UTC, datetime, timedelta
from urllib.parse import quote

from django.test import Client

from companions.accounts.keys import issue_key
from companions.accounts.models import Person
from memory_admin.work.pipeline import work_once

START = datetime(2026, 3, 2, 10, tzinfo=UTC)


def day(number, minutes=0):
    return START + timedelta(days=number, minutes=minutes)


def settle():
    """Does all the work that is due, as a worker would."""
    for _ in range(10_000):
        if not work_once():
            return
    raise AssertionError("the work never ends")


class Api:
    def __init__(self, key, prefix=""):
        self.key, self.prefix = key, f"/api/v1{prefix}"
        self.client = Client(headers={"Authorization": f"Bearer {key}"})

    def send(self, method, path="", body=None, **query):
        """The response, whatever its status."""
        data = {} if method == "GET" else {"data": "" if body is None else body, "content_type": "application/json"}
        return getattr(self.client, method.lower())(self.prefix + path, query_params=query, **data)

    def call(self, method, path="", body=None, **query):
        response = self.send(method, path, body, **query)
        assert response.status_code < 300, response.content
        return response.json() if response.content else None


class Someone(Api):
    """One person, with an organization key unless another is given."""

    def __init__(self, person, key=None):
        super().__init__(key or issue_key(person.organization)[1], f"/users/{quote(person.user_id, safe='')}")
        self.pk = person.pk

    @property
    def person(self):
        return Person.objects.get(pk=self.pk)

    def with_personal_key(self, companion=None):
        return Someone(self.person, self.call("POST", "/keys", {"companion": companion})["key"])

    def say(self, companions, text, at=START, conversation=None, *, wait=True, **fields):
        """`companions` is a slug, or several joined by +. Returns the line's id."""
        line = {"role": "user", "text": text, "at": at.isoformat(), **fields}
        body = {
            "conversation": conversation or uuid.uuid4().hex,
            "companions": companions.split("+"),
            "messages": [line],
        }
        return self.call("POST", "/messages", body, wait=wait)["items"][0]["id"]

    def talk(self, companions, conversation, *lines, at=START):
        """Lines a minute apart, each a speaker ("user" or a slug) and a text. Returns their ids."""
        messages = [
            {"text": text, "at": (at + timedelta(minutes=n)).isoformat()}
            | ({"role": "user"} if speaker == "user" else {"role": "companion", "companion": speaker})
            for n, (speaker, text) in enumerate(lines)
        ]
        body = {"conversation": conversation, "companions": companions.split("+"), "messages": messages}
        return [item["id"] for item in self.call("POST", "/messages", body, wait=True)["items"]]

    def agree(self, text, first=0):
        """Says it to two companions on two days."""
        self.say("lena", text, day(first))
        self.say("marcus", text, day(first + 1))

    def context(self, companion, text, conversation="new", **fields):
        body = {"companion": companion, "conversation": conversation, "text": text, "now": day(30).isoformat()}
        return self.call("POST", "/context", body | fields)

    def told(self, companion, text="Hello!", conversation="new", **fields):
        return self.context(companion, text, conversation, **fields)["prompt"]

    def memories(self, status="current"):
        return self.call("GET", "/memories", limit=200, **({"status": status} if status else {}))["items"]

    def texts(self, status="current"):
        return [memory["text"].rstrip(".") for memory in self.memories(status)]

    def memory(self, word):
        [found] = [memory for memory in self.memories(None) if word in memory["text"]]
        return found

    def forget(self, word):
        self.call("DELETE", f"/memories/{self.memory(word)['id']}")

    def search(self, q, **query):
        return self.call("GET", "/search", q=q, **query)["items"]

    def facts(self, status="active"):
        return [fact for fact in self.call("GET", "/collective")["facts"] if fact["status"] == status]

    def events(self):
        """Oldest first, without the passes."""
        return list(self.person.trace.exclude(event="pass_completed").order_by("pk").values_list("event", flat=True))
