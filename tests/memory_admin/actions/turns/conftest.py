"""A front end and an LLM around the action, in process."""

import json
from itertools import count

import pytest
from django.utils.datastructures import CaseInsensitiveMapping

from memory_admin.actions.access import caller_for
from memory_admin.actions.turns.exchange import begin_exchange
from memory_admin.doors.proxy.parsing import chat_request
from tests.people import settle


def message(text):
    """The assistant's start with >, and the system's with #."""
    if isinstance(text, dict):
        return text
    role = {">": "assistant", "#": "system"}.get(text[0] if text[1:2] != "#" else "", "user")
    return {"role": role, "content": text if role == "user" else text[1:]}


class FrontEnd:
    def __init__(self, someone):
        self.me, self.headers, self._replies = someone, {}, count(1)

    def ask(self, *texts, to="lena", **fields):
        body = {"model": to, "user": self.me.person.user_id, "messages": list(map(message, texts)), **fields}
        caller = caller_for(self.me.key)
        self.exchange = begin_exchange(caller, chat_request(caller, CaseInsensitiveMapping(self.headers), body))
        return self.exchange

    def send(self, *texts, reply=None, **fields):
        """Gives the history back with the reply."""
        reply = reply or f">Reply number {next(self._replies)}."
        self.ask(*texts, **fields).log_reply(reply[1:])
        return [*texts, reply]

    @property
    def sent(self):
        """All that went to the LLM last."""
        return json.dumps(self.exchange.body, ensure_ascii=False)

    @property
    def forwarded(self):
        return [one["content"] for one in self.exchange.body["messages"] if one["role"] != "system"]

    def log(self, **filters):
        return list(self.me.person.messages.filter(**filters).order_by("at").values_list("text", flat=True))

    def own_words(self):
        return self.log(role="user", kind="utterance")

    def memories(self):
        settle()
        return sorted(self.me.texts())

    def forget(self, word):
        settle()
        self.me.forget(word)

    def delete(self, words):
        for line in self.me.person.messages.filter(text__contains=words):
            self.me.call("DELETE", f"/messages/{line.client_id}")

    def doubts(self):
        return list(self.me.person.doubts.values_list("cause", flat=True))


@pytest.fixture
def app(me, settings):
    settings.ENCODER = "none"  # Nothing here turns on meaning, and the encoder would take most of the time.
    return FrontEnd(me)


@pytest.fixture
def open_webui(app):
    app.headers = {"X-OpenWebUI-Chat-Id": "c-1"}
    return app


@pytest.fixture
def sillytavern(app):
    app.headers = {"User-Agent": "node-fetch"}
    return app
