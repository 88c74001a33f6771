"""Requests recorded from the real front ends, played again.

In each chat a reply is regenerated, a line about a cat is edited into one about a dog, and the memory of Tromsø is
deleted. SillyTavern has an author's note about a blacksmith and deletes an exchange itself; Open WebUI is given a file
about one. The recordings lack the keys, Open WebUI's tools, and all but the opening of its stock prompts.
"""

import json
from pathlib import Path

import pytest

from companions.language.echo import OPEN

RECORDINGS = sorted(Path(__file__).with_name("recorded").glob("*.jsonl"))
SAID = ["Good evening.", "I live in Tromsø.", "I have a dog named Rex.", "What do you know about me?"]


@pytest.mark.parametrize("recording", RECORDINGS, ids=lambda path: path.stem)
def test_a_chat_with_a_swipe_an_edit_and_a_deletion_leaves_the_right_log_and_memories(app, recording):
    forgotten, turns = "", []
    for step in map(json.loads, recording.read_text().splitlines()):
        if "forget" in step:
            app.forget(forgotten := step["forget"])
            continue
        app.headers = step["headers"]
        app.ask(**step["body"]).log_reply(step["reply"])
        assert not (forgotten and forgotten in app.sent)
        turns += [step["reply"].rpartition(">")[2]] if OPEN in app.sent else []

    with_file = ["I love jazz.", "Good night."] if "webui" in recording.name else []
    assert app.own_words() == app.log(role="user") == [*SAID, *with_file]
    known = " ".join(app.memories())
    assert "Rex" in known and not any(word in known for word in ("Miso", "Tromsø", "blacksmith", "Oslo", "shells"))
    replies = [text for text in app.log(role="companion") if text in turns]
    assert replies[:3] == turns[0:5:2] and len(replies) == len(app.own_words())
    assert app.log()[0] in ("Come in, the kettle is on.", SAID[0]) and app.me.person.conversations.count() == 1
