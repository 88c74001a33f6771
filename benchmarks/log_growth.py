"""How the time for a turn's context, and for the search in it, grows with the log.

    python -m benchmarks.log_growth [SIZE ...]

Lines are pairs of the sentences in benchmarks/data, so each sentence is encoded once and a large log is quick to
make. The sizes take turns query by query, so that the machine's moods weigh on all alike.
"""

import argparse
import json
import random
import time
from collections import defaultdict
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.machine import processor
from benchmarks.scratch_log import new_person, store
from companions.accounts.caching import drop_cached
from companions.accounts.locking import locked, raise_counter
from companions.accounts.models import Person
from companions.conversations.cast import find_companion
from companions.conversations.digest import digest
from companions.conversations.log import Line
from companions.conversations.models import LineIndex
from companions.conversations.search import index_lines, search
from companions.conversations.search.cache import open_index
from companions.conversations.search.stored_terms import VERSION, pack_terms
from companions.conversations.search.vectors import pack
from companions.language.encoder import Encoder, get_encoder
from companions.language.secrets import holds_secret
from memory_admin.actions.memories import add_memory
from memory_admin.context import audience_for, build_context

NOW = datetime(2026, 3, 10, tzinfo=UTC)
QUERIES = [
    "Where does my sister live?",
    "What did I say about my job last month?",
    "allergy",
    "I was thinking of cooking something with friends this weekend, any ideas for a vegetarian dinner?",
    "¿Cómo se llama mi perro?",
    "When did I start learning the piano?",
]
ROUNDS = 12
MEMORIES = 300
COLD_ROUNDS = 3


def sentences() -> list[str]:
    files = sorted((Path(__file__).parent / "data").glob("statements.*.jsonl"))
    return [json.loads(row)["text"] for path in files for row in path.read_text(encoding="utf-8").splitlines()]


def person_with(size: int, packed: dict[str, bytes], encoder: Encoder) -> Person:
    person, chance, texts = new_person(), random.Random(size), list(packed)
    parts = [chance.sample(texts, chance.choice((1, 2))) for _ in range(size)]
    lines = [
        Line(
            ("user", "companion")[n % 2],
            " ".join(part),
            at=NOW - timedelta(hours=6 * ((size - n) // 20), seconds=-n % 20),
        )
        for n, part in enumerate(parts)
    ]
    store(person, lines)
    terms = {part: pack_terms(" ".join(part)) for part in set(map(tuple, parts))}
    with locked(person):
        shared = {
            "person": person,
            "revision": raise_counter(person, "revision"),
            "encoder": encoder.name,
            "terms_by": VERSION,
        }
        keys = person.messages.order_by("number").values_list("pk", flat=True)
        LineIndex.objects.bulk_create(
            LineIndex(
                message_id=key, vectors=b"".join(packed[text] for text in part), terms=terms[tuple(part)], **shared
            )
            for key, part in zip(keys, parts, strict=True)
        )
        person.messages.update(to_index=False, to_learn=False)
    person.sessions.filter(ended_at__lt=NOW - timedelta(days=30)).update(to_digest=False)
    while digest(person):
        pass
    for text in texts[:MEMORIES]:
        if not holds_secret(text):
            add_memory(person, text)
    return person


def milliseconds(action: Callable[[], object]) -> float:
    started = time.process_time()
    action()
    return (time.process_time() - started) * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sizes", nargs="*", type=int, default=[1_000, 10_000, 100_000])
    sizes = parser.parse_args().sizes
    encoder = get_encoder()
    if encoder is None:
        raise SystemExit("The default encoder is not available.")
    texts = sentences()
    packed = {text: pack(vector[None]) for text, vector in zip(texts, encoder.encode(texts), strict=True)}
    people = {size: person_with(size, packed, encoder) for size in sizes}
    companion = find_companion(people[sizes[0]], "ada")

    def context(person: Person, query: str) -> float:
        return milliseconds(
            lambda: build_context(audience_for(person, companion, conversation="history"), query, now=NOW)
        )

    seen: dict[tuple[int, str], list[float]] = defaultdict(list)
    for size, person in [*people.items()] * COLD_ROUNDS:
        drop_cached(person.pk)
        seen[size, "cold"].append(milliseconds(partial(search, person, QUERIES[0], limit=10, now=NOW)))
    for number in range(ROUNDS):
        for query in QUERIES:
            seen[0, "floor"].append(milliseconds(partial(encoder.encode, [query])))
            for size, person in people.items():
                seen[size, "warm"].append(context(person, query))
                seen[size, "search"].append(milliseconds(partial(search, person, query, limit=10, now=NOW)))
        for size, person in people.items():
            store(person, [Line("user", texts[number], at=NOW)])
            for step in (index_lines, digest):
                step(person)
            seen[size, "after a line"].append(context(person, QUERIES[number % len(QUERIES)]))
            add_memory(person, f"I collect stamps from {1900 + number}")
            seen[size, "after a fact"].append(context(person, QUERIES[number % len(QUERIES)]))

    p50 = {key: median(values) for key, values in seen.items()}
    print(f"{processor()}. Processor time. Encoding the query alone: {p50[0, 'floor']:.1f} ms")
    print("| Lines | Warm context p50 | Ratio | After a new line | After a new fact | Search | First search | Index |")
    print("|---|---|---|---|---|---|---|---|")
    for size, person in people.items():
        with open_index(person, encoder) as index:
            print(
                f"| {size:,} | {p50[size, 'warm']:.1f} ms | {p50[size, 'warm'] / p50[sizes[0], 'warm']:.2f} "
                f"| {p50[size, 'after a line']:.1f} ms | {p50[size, 'after a fact']:.1f} ms "
                f"| {p50[size, 'search']:.1f} ms | {p50[size, 'cold'] / 1000:.2f} s | {index.nbytes / 2**20:.1f} MB |"
            )


if __name__ == "__main__":
    main()
