"""A notebook that is updated in place equals one that is read whole."""

import random

from companions.accounts.caching import clear_caches
from companions.accounts.locking import locked
from companions.memories.notebook import change_memories, notebook_of
from tests.people import day

LINES = ["I live in Graz", "I live in Turin", "I play the oboe", "I quit the oboe", "forget what I said about the oboe"]


def test_an_updated_notebook_equals_one_that_is_read_whole(me):
    chance = random.Random(4)

    def some_memory():
        return f"/memories/{chance.choice(me.memories(None))['id']}"

    steps = [
        lambda: me.say(chance.choice(["lena", "desk"]), chance.choice(LINES), day(chance.randrange(20))),
        lambda: me.call("POST", "/memories", {"text": chance.choice(LINES[:3])}),
        lambda: me.call("POST", f"{some_memory()}/still-true"),
        lambda: me.call("PUT", f"{some_memory()}/private", {"private": chance.random() < 0.5}),
        lambda: me.call("PUT", f"{some_memory()}/expiry", {"expires_at": day(chance.randrange(20)).isoformat()}),
    ]
    me.say("lena", LINES[0])
    for step in chance.choices(steps, [5, 1, 1, 1, 1], k=30):
        step()
        # Lines that change no memory are met at the next change.
        with locked(me.person) as person:
            change_memories(person, [])
        updated = notebook_of(me.person)
        seen = updated.entries, updated.hidden_lines()
        clear_caches()
        whole = notebook_of(me.person)
        assert seen == (whole.entries, whole.hidden_lines())
