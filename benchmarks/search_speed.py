"""How search time grows with the log: warm, just after a new line, and cold.

    python -m benchmarks.search_speed [SIZE ...]

Lines are pairs of the sentences in benchmarks/data, so each sentence is encoded once and a large log is quick to
make. The sizes take turns query by query, so that the machine's moods weigh on all alike.
"""

import argparse
import json
import random
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.scratch_log import new_person, store
from companions.accounts.locking import locked, raise_counter
from companions.accounts.models import Person
from companions.conversations.log import Line
from companions.conversations.models import LineIndex
from companions.conversations.scope import Scope
from companions.conversations.search import drop_cache, index_lines, search
from companions.conversations.search.cache import open_index
from companions.conversations.search.vectors import pack
from companions.language.encoder import Encoder, get_encoder

NOW = datetime(2026, 3, 10, tzinfo=UTC)
QUERIES = [
    "Where does my sister live?",
    "What did I say about my job last month?",
    "allergy",
    "I was thinking of cooking something with friends this weekend, any ideas for a vegetarian dinner?",
    "¿Cómo se llama mi perro?",
    "When did I start learning the piano?",
]
ROUNDS = 25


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
    with locked(person):
        shared = {"person": person, "revision": raise_counter(person, "revision"), "encoder": encoder.name}
        keys = person.messages.order_by("number").values_list("pk", flat=True)
        LineIndex.objects.bulk_create(
            LineIndex(message_id=key, vectors=b"".join(packed[text] for text in part), **shared)
            for key, part in zip(keys, parts, strict=True)
        )
        person.messages.update(to_index=False)
    return person


def milliseconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return (time.perf_counter() - started) * 1000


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
    scopes = {size: Scope(others=frozenset([person.conversations.get().pk])) for size, person in people.items()}

    def ask(size: int, query: str) -> float:
        return milliseconds(partial(search, people[size], query, limit=10, now=NOW, scope=scopes[size]))

    cold, warm, after_line, floor = {}, {size: [] for size in sizes}, {size: [] for size in sizes}, []
    for size, person in people.items():
        drop_cache(person.pk)
        cold[size] = ask(size, QUERIES[0])
    for number in range(ROUNDS):
        for query in QUERIES:
            floor.append(milliseconds(partial(encoder.encode, [query])))
            for size in sizes:
                warm[size].append(ask(size, query))
        for size, person in people.items():
            store(person, [Line("user", texts[number], at=NOW)])
            index_lines(person)
            after_line[size].append(ask(size, QUERIES[number % len(QUERIES)]))

    print(f"Encoding the query alone: {median(floor):.1f} ms")
    print("| Lines | Warm p50 | Ratio | After a new line | Cold | Cache |\n|---|---|---|---|---|---|")
    for size, person in people.items():
        with open_index(person, encoder) as index:
            print(
                f"| {size:,} | {median(warm[size]):.1f} ms | {median(warm[size]) / median(warm[sizes[0]]):.2f} "
                f"| {median(after_line[size]):.1f} ms | {cold[size]:,.0f} ms | {index.nbytes / 2**20:.1f} MB |"
            )


if __name__ == "__main__":
    main()
