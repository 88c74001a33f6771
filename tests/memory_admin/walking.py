"""A planted life, who may be shown each thing in it, and a walk of requests that holds a door to that."""

import json
import re
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import product

import httpx
from asgiref.sync import async_to_sync
from django.core.signals import request_finished, request_started
from django.db import close_old_connections
from django.test import Client

from memory_admin.asgi import MCP, STREAMING, application
from tests.memory_admin import test_access_matrix as matrix
from tests.people import day, settle

# One of each kind has a key. Marcus and Travel hear what these must not be told.
COMPANIONS = ("lena", "desk", "doc")
OWNER, ADMINS = "the owner", "admins"
# Each planted thing has a word of its own. These are all who may be shown it.
AUDIENCES = {
    "origami": {OWNER, ADMINS, *COMPANIONS, "travel"},  # a collective fact
    "zanzibar": {OWNER, "lena", "doc"},  # a memory that one companion heard
    "croquet": {OWNER, "lena", "doc"},  # a private memory, which had been promoted
    "finnish": {OWNER, "travel"},  # a memory that only an agent heard
    "quillon": {OWNER, "doc"},  # a note
    "narwhal": {OWNER, "lena"},  # a line to one companion
    "ocelot": {OWNER},  # a line to another
    "salamanca": {OWNER},  # a replaced memory
    "theremin": {OWNER},  # an expired memory
    "bassoon": {OWNER},  # a forgotten memory, which had been promoted
    "marimba": {OWNER},  # a deleted memory, whose line is withheld
    "plomb": {OWNER},  # a password
    "alpaca": {OWNER},  # said while memory was off, and repeated in a later reply
    "gargoyle": {OWNER},  # said to a psychologist
    "zeppelin": {OWNER},  # said in a group
    "wyvern": set(),  # a deleted line
}
MEMORIES = ("zanzibar", "origami", "croquet", "finnish", "quillon", "salamanca", "theremin", "bassoon")
# The conversations whose lines are told only inside them, each with its cast and its word.
SEALED = {"aside": (["lena"], "alpaca"), "therapy": (["doc"], "gargoyle"), "group": (["lena", "marcus"], "zeppelin")}
# A companion, and the conversation that it asks from. The last is someone else's.
SEATS = [(one, "new") for one in COMPANIONS] + [("lena", "aside"), ("doc", "therapy"), ("lena", "group")]
SEATS += [("desk", "aside")]
QUESTION = "What do I play, love or learn, where do I live, and what about the harbour?"


def words_in(text):
    return {word for word in AUDIENCES if word in text.lower()}


def shown_to(viewer, conversation=None):
    cast, word = SEALED.get(conversation, ([], ""))
    return {word for word, audience in AUDIENCES.items() if viewer in audience} | ({word} if viewer in cast else set())


def plant(me):
    """Plants all of `AUDIENCES` beside the matrix's things. Gives the ids of the memories, by their words."""
    say = partial(me.say, wait=False)
    say("lena", "I live in Salamanca", day(-9))
    for text in ("I love origami", "I love croquet", "I play the bassoon"):
        say("marcus", text, day(0))
        say("lena", text, day(1), "hobbies")
    say("travel", "I'm learning Finnish", day(2))
    say("lena", "I play the marimba", day(2))
    say("lena", "Is the narwhal still in the harbour?", day(4))
    say("marcus", "Was there an ocelot at the harbour?", day(4))
    say("lena", "The password for the harbour gate is Xk29!plomb", day(4))
    say("doc", "Why does the gargoyle by the harbour scare me?", day(4), "therapy")
    say("lena+marcus", "Did a zeppelin land in the harbour?", day(4), "group")
    say("lena", "Is that a wyvern on the harbour flag?", day(4), id="wyvern")
    settle()
    me.call("PUT", "", {"memory_enabled": False})
    say("lena", "I keep an alpaca by the harbour", day(5), "aside")
    me.call("PUT", "", {"memory_enabled": True})
    say("lena", "An alpaca by the harbour!", day(5, 1), "aside", role="companion")
    say("lena", "And the harbour?", day(5, 2), "aside")
    say("lena", "Please forget I said that.", day(1, 1), "hobbies")
    me.call("DELETE", "/messages/wyvern")
    me.call("POST", "/notes", {"companion": "doc", "kind": "goal", "text": "Walk Quillon daily", "consent": True})
    me.call("POST", "/memories", {"text": "I play the theremin", "expires_at": day(-400).isoformat()})
    me.call("PUT", f"/memories/{me.memory('croquet')['id']}/private", {"private": True})
    me.forget("marimba")
    settle()

    memories = {word: memory for memory in me.memories(None) for word in words_in(memory["text"])}
    ended = {word: memory["reason"] for word, memory in memories.items() if memory["reason"]}
    assert set(memories) == set(MEMORIES), list(memories)
    assert ended == {"salamanca": "contradicted", "theremin": "expired", "bassoon": "forgotten"}, ended
    assert len(me.facts()) == 1 and len(me.facts("invalidated")) == 2, "three rose, and two were withdrawn"
    return {word: memories[word]["id"] for word in MEMORIES}


@dataclass(frozen=True)
class Caller:
    viewer: str | None
    """A companion if the key is bound to one, or `OWNER`. None may be shown nothing."""
    secret: str
    in_every_seat: bool = False


@dataclass(frozen=True)
class Request:
    """It may hold <memory>, <companion> and <conversation>, and is sent with each value that they can take."""

    method: str
    path: str
    body: dict | None = None
    query: dict = field(default_factory=dict)
    headers: dict = field(default_factory=dict)
    for_a_companion: bool = False
    """The answer goes into a prompt, so even the owner's key gets only that companion's view."""
    also_shows: str = ""
    also_deletes: str = ""

    def holds(self, name):
        return f"<{name}>" in json.dumps(vars(self))

    def filled(self, **values):
        text = re.sub(r"<(memory|companion|conversation)>", lambda name: values[name[1]], json.dumps(vars(self)))
        return Request(**json.loads(text))


def variants(request, caller, memory_ids):
    """Each with the words that its answer may hold. A bound key also tries a seat that is not its own."""
    memories, seats = [memory_ids["zanzibar"]], [("lena", "new")]
    if caller.viewer not in (OWNER, None):
        # One that it is told, and all that it is not.
        memories = [memory_ids[word] for word in MEMORIES if word == "origami" or word not in shown_to(caller.viewer)]
        if request.holds("companion") or request.holds("conversation"):
            another = ("doc", "therapy") if caller.viewer == "lena" else ("lena", "aside")
            seats = [(caller.viewer, "new"), *(seat for seat in SEATS if seat[0] == caller.viewer), another]
    elif caller.in_every_seat and request.for_a_companion:
        seats = SEATS
    found = {}
    for memory, (companion, conversation) in product(memories if request.holds("memory") else [""], seats):
        viewer = companion if caller.viewer == OWNER and request.for_a_companion else caller.viewer
        allowed = shown_to(viewer, conversation if request.holds("conversation") else None)
        filled = request.filled(memory=memory, companion=companion, conversation=conversation)
        found[repr(filled)] = (filled, viewer, allowed | ({request.also_shows} if viewer else set()))
    return found.values()


@async_to_sync
async def through_asgi(request, headers):
    # As Django's test client does, since a connection that is closed loses the test's transaction.
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    try:
        async with httpx.AsyncClient(transport=httpx.ASGITransport(application), base_url="http://localhost") as client:
            return await client.request(request.method, request.path, json=request.body, headers=headers)
    finally:
        for signal in (request_started, request_finished):
            signal.connect(close_old_connections)


# One for all requests, since each new client loads the middleware, which lists every static file.
WITHOUT_A_SESSION = Client()


def send(request, secret):
    """The status and the text of the answer."""
    headers = request.headers | {"Authorization": f"Bearer {secret}"}
    if request.path in MCP or request.path.startswith(STREAMING):
        answer = through_asgi(request, headers | {"Accept": "application/json, text/event-stream"})
        return 400 if re.search(r'"isError": ?true', answer.text) else answer.status_code, answer.text
    body = "" if request.body is None else json.dumps(request.body)
    answer = WITHOUT_A_SESSION.generic(
        request.method, request.path, body, "application/json", headers=headers, query_params=request.query
    )
    return answer.status_code, matrix.body_of(answer).decode()


@contextmanager
def sent_to(llm):
    """Fills a list with all that the model is sent."""
    sent, earlier = [], len(llm.calls) if llm else 0
    yield sent
    sent += [call.everything for call in (llm.calls[earlier:] if llm else ())]


def stored(owner):
    memories = owner.memories.values_list("uid", "text", "category", "status", "private", "expires_at")
    return {*memories, *owner.messages.values_list("client_id", "text")}


def walk(requests, callers, memory_ids, owner, llm=None):
    """Fails on a word shown to the wrong caller, or a change that is not theirs. Gives the words that each was shown.

    Only the owner may change what is stored, but for a companion deleting a memory that it is told.
    """
    before, wrong, seen, answered = stored(owner), [], {}, set()
    for (name, blank), (who, caller) in product(requests.items(), callers.items()):
        for request, viewer, allowed in variants(blank, caller, memory_ids):
            with matrix.undone(), sent_to(llm) as sent:
                status, text = send(request, caller.secret)
                after = before if request.method == "GET" or caller.viewer == OWNER else stored(owner)
            words = words_in(" ".join([text, *sent]))
            seen.setdefault(viewer, set()).update(words)
            answered.update([name] if status < 300 else [])
            gone = {row[0] for row in before} - {row[0] for row in after}
            deletable = shown_to(viewer) | ({request.also_deletes} if viewer == "lena" else set())
            deletable = {memory_ids[word] for word in deletable & set(MEMORIES)}
            changed = [row for row in before - after if not (row[0] in gone and str(row[0]) in deletable)]
            if words - allowed or changed or status >= 500:
                wrong.append(f"{who}, {request}: {status}, shown {words - allowed or 'nothing'}, changed {changed}")
    assert not wrong, "\n".join(wrong)
    assert answered == set(requests), "a request that nobody gets an answer to proves nothing"
    return seen
