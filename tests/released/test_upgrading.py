"""A database and an export that the first release wrote (see write.py), opened by today's code."""

import gzip
import json
import re
from pathlib import Path

import pytest

from tests.people import day
from tests.services import Server

HERE = Path(__file__).parent
STORED = json.loads((HERE / "memories.json").read_text())
USER = "/users/u-released"


def unzipped(name):
    return gzip.decompress((HERE / f"{name}.gz").read_bytes())


@pytest.fixture
def server(tmp_path, encoder):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/memory.sqlite3").write_bytes(unzipped("memory.sqlite3"))
    with Server(tmp_path) as running:
        yield running


def as_released(now, then):
    """Without the fields that were added since."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {name: as_released(now[name], value) for name, value in then.items()}
    return [as_released(*pair) for pair in zip(now, then, strict=True)] if isinstance(then, list) else now


def test_an_old_database_opens_whole_takes_new_claims_and_can_be_read_again(server):
    api = server.api(server.run("createkey", "acme").split()[-1])

    def memories():
        return {one["id"]: one for one in api.get(f"{USER}/memories", params={"limit": 200}).json()["items"]}

    def risen():
        facts = api.get(f"{USER}/collective").json()["facts"]
        return sorted(
            re.findall("bebop|glazier|figs|plums", str([f["text"] for f in facts if f["status"] == "active"]))
        )

    def say(text, number):
        line = {"role": "user", "text": text, "at": day(number).isoformat()}
        body = {"conversation": "new", "companions": ["marcus"], "messages": [line]}
        api.post(f"{USER}/messages", json=body, params={"wait": True}).raise_for_status()

    say("Hello again", 20)
    assert [as_released(memories()[one["id"]], one) for one in STORED] == STORED and len(memories()) == len(STORED)
    assert risen() == ["bebop"]

    say("I'm a glazier", 21)
    say("I love figs", 22)
    assert risen() == ["bebop", "figs", "glazier"]
    before = memories()
    assert all(before[one["id"]]["text"] == one["text"] for one in STORED)

    foretold = server.run("relearn", "--dry-run").splitlines()[0]
    assert memories() == before
    assert server.run("relearn", "--org", "acme").splitlines() == [foretold]
    after = memories()
    assert [one["text"] for id, one in before.items() if id not in after] == ["I love figs, dates and plums"]
    new = str([one["text"] for id, one in after.items() if id not in before])
    assert "I live in Tartu" in new and "plums" in new
    assert not re.search("sesame|oboe|Fiat", new) and risen() == ["bebop", "figs", "glazier"]
    assert "0 memories added, 0 removed, 0 observations" in server.run("relearn")


def test_an_old_export_is_restored_whole_and_takes_new_claims(me, settings, tmp_path):
    settings.DATA_DIR = tmp_path
    me.call("POST", "/imports", unzipped("export.json"), wait=True)
    kept = ("id", "text", "category", "status", "note")
    assert sorted([one[name] for name in kept] for one in me.memories(None)) == sorted(
        [one[name] for name in kept] for one in STORED
    )
    me.say("marcus", "I'm a glazier", day(21))
    assert len(me.memories(None)) == len(STORED) and len(me.facts()) == 2
