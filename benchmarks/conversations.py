"""What a running server remembers of whole conversations, against labelled facts.

    python -m benchmarks.conversations FOLDER [--errors]

FOLDER has a JSON file for each person; docs/extraction.md describes it.
"""

import argparse
import json
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from benchmarks.wire import Wire
from companions.language.terms import fold
from tests.services import Server

Row = dict[str, Any]
BATCH = 500
PROMOTABLE = ("identity", "preference", "project", "constraint", "style")
SHARES = {
    "Precision": ("true memories", "memories"),
    "Recall": ("core facts found", "core facts"),
    "Consensus found": ("risen facts", "facts told twice"),
    "Rightly promoted": ("true promotions", "promotions"),
    "Memories per fact": ("holders", "facts held"),
    "Outdated facts still current": ("stale facts", "outdated facts"),
}


def remembered(wire: Wire, user: str, person: Row) -> Iterator[Row]:
    """Tells each chat to another companion. Gives the memories, marked if they are collective facts."""
    wire.call("PUT", f"/users/{user}", {"language": person["language"]})
    for number, chat in enumerate(person["chats"]):
        slug = f"companion-{number}"
        wire.call("PUT", f"/companions/{slug}", {"name": slug, "kind": "companion"})
        for start in range(0, len(chat), BATCH):
            body = {"conversation": slug, "companions": [slug], "messages": chat[start : start + BATCH]}
            wire.call("POST", f"/users/{user}/messages", body, wait=True)
    risen = {one["text"] for one in wire.call("GET", f"/users/{user}/collective")["facts"] if one["status"] == "active"}
    paging: Row = {}
    while True:
        page = wire.call("GET", f"/users/{user}/memories", limit=200, **paging)
        yield from (one | {"risen": one["status"] == "current" and one["text"] in risen} for one in page["items"])
        if not page["next"]:
            return
        paging = {"cursor": page["next"]}


def tells(memory: Row, fact: Row) -> bool:
    from_its_lines = not {source["message"] for source in memory["sources"]}.isdisjoint(fact["lines"])
    starts = "|".join(re.escape(fold(key)) for key in fact["keys"])
    return from_its_lines and re.search(rf"(?<!\w)(?:{starts})", fold(memory["text"])) is not None


def tally(person: Row, memories: list[Row], report: Callable[[str], None]) -> Counter[str]:
    chats = [{line["id"] for line in chat} for chat in person["chats"]]
    counts = Counter(memories=len(memories), promotions=sum(memory["risen"] for memory in memories))
    true, truly_risen = set(), set()
    holding = [fact for fact in person["facts"] if not fact.get("outdated")]
    for fact in person["facts"]:
        telling = [memory for memory in memories if tells(memory, fact)]
        true |= {memory["id"] for memory in telling}
        if fact.get("outdated"):
            stale = [one for one in telling if one["status"] == "current" and not any(tells(one, f) for f in holding)]
            counts.update({"outdated facts": 1, "stale facts": bool(stale)})
            continue
        twice = sum(not chat.isdisjoint(fact["lines"]) for chat in chats) > 1
        risen = {memory["id"] for memory in telling if memory["risen"]}
        truly_risen |= risen if twice and fact["category"] != "sensitive" else set()
        if fact.get("disputed"):
            continue
        holders = sum(memory["status"] == "current" for memory in telling)
        counts.update({"holders": holders, "facts held": holders > 0})
        if fact["tier"] == "core":
            counts.update({"core facts": 1, "core facts found": holders > 0})
            if not holders:
                report(f"missed: {fact['text']}")
        if twice and fact["tier"] != "episode" and fact["category"] in PROMOTABLE:
            counts.update({"facts told twice": 1, "risen facts": bool(risen)})
    for memory in memories:
        if memory["id"] not in true:
            report(f"junk: {memory['text']}")
    return counts + Counter({"true memories": len(true), "true promotions": len(truly_risen)})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--errors", action="store_true", help="list each wrong memory and each missed fact")
    options = parser.parse_args()
    people = [json.loads(path.read_text(encoding="utf-8")) for path in sorted(options.folder.glob("*.json"))]
    if not people:
        parser.error(f"{options.folder} holds no JSON file")
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server:
        wire = Wire(server.port, server.run("createorg", "benchmark").split()[-1])
        for number, person in enumerate(people):
            memories = list(remembered(wire, f"person-{number}", person))
            counts += tally(person, memories, print if options.errors else lambda _: None)
    for name, (part, whole) in SHARES.items():
        print(f"{name}: {counts[part] / max(counts[whole], 1):.2f} ({counts[part]} of {counts[whole]})")


if __name__ == "__main__":
    main()
