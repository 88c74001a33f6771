"""The experiments that could refute the associations. docs/associations.md has their criteria and verdicts.

    python -m benchmarks.associations DATA [EXPERIMENT ...] [--histories N] [--la-caja PYTHON] [--tuning]

DATA holds locomo/*.json and longmemeval.jsonl.gz, and may hold real-talk/*.json and lives/*.json. Each of the last two
is a person: {"chats": [[{"role": "user" or "companion", "text", "at"}]], "facts": [{"keys": [beginnings of words]}]}.
PYTHON is that of a virtual environment with la-caja 0.7.0.
"""

import argparse
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import django
from django.core.management import call_command

from benchmarks.associations import hits, structure, subjects
from benchmarks.associations.histories import Corpora, History
from benchmarks.associations.verdicts import Verdict

ON_THE_GRAPH = ["subjects", "discrimination", "fidelity", "priming", "rehydration", "growth"]
ON_THE_PRODUCT = ["ingest", "context", "search"]
# la-caja slows down as its history grows, so the long history is cut short where it takes part.
LONG_LINES = 2000


def on_the_graph(name: str, data: Corpora, la_caja: Path | None) -> Iterator[Verdict]:
    if name == "subjects":
        yield from subjects.recognised(data)
    elif name in ("rehydration", "growth"):
        yield from (hits.rehydration if name == "rehydration" else structure.growth)(data.joined())
    else:
        corpora = data.histories()
        if data.most is None:
            corpora["long"] = [History(data.joined().texts[:LONG_LINES])]
        for corpus, group in corpora.items():
            if name == "priming":
                yield from hits.priming(corpus, group, la_caja)
            else:
                yield from (structure.fidelity if name == "fidelity" else structure.discrimination)(corpus, group)


def on_the_product(name: str, data: Corpora, la_caja: Path | None) -> Iterator[Verdict]:
    # These import models, which Django must be set up for.
    from benchmarks.associations import ingest, llm, turns

    if name == "ingest":
        return ingest.rates(data.histories()["LoCoMo"][0], la_caja)
    experiment = {"context": turns.next_line_in_context, "search": turns.widened_search, "llm": llm.next_line_guessed}
    return experiment[name](data)


def main() -> None:
    known = [*ON_THE_GRAPH, *ON_THE_PRODUCT, "llm"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("experiments", nargs="*", help=f"{', '.join(known)}; by default, all but llm")
    parser.add_argument("--histories", type=int, metavar="N", help="the first N of each corpus, and no long one")
    parser.add_argument("--la-caja", type=Path, metavar="PYTHON")
    parser.add_argument("--tuning", action="store_true", help="use the histories set aside for choosing constants")
    args = parser.parse_args()
    names = args.experiments or ON_THE_GRAPH + ON_THE_PRODUCT
    if unknown := set(names) - set(known):
        parser.error(f"no such experiment: {', '.join(sorted(unknown))}")
    with tempfile.TemporaryDirectory() as folder:
        if not set(names) <= set(ON_THE_GRAPH):
            open_store(folder, with_llm="llm" in names)
        for name in names:
            run = on_the_graph if name in ON_THE_GRAPH else on_the_product
            for verdict in run(name, Corpora(args.data, args.tuning, args.histories), args.la_caja):
                print(verdict, flush=True)


def open_store(folder: str, *, with_llm: bool = False) -> None:
    """An empty embedded store, never the one that the environment names."""
    for name in ("DATABASE_URL", "REDIS_URL", *([] if with_llm else ["LLM_BASE_URL"])):
        os.environ.pop(name, None)
    os.environ.update(MEMORY_ADMIN_DATA_DIR=folder, DJANGO_SETTINGS_MODULE="memory_admin.settings")
    django.setup()
    call_command("migrate", verbosity=0)


if __name__ == "__main__":
    main()
