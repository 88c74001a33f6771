"""Recall@10 of evidence lines, through the real log, worker step and search.

    python -m benchmarks.recall [PATH ...] [--effort fast deep] [--every N]

A path is a file of LoCoMo or LongMemEval records, or of another kind that benchmarks/histories.py reads, or a folder
of such files. With no path, it takes our own chats in Spanish and French.
"""

import argparse
import time
from collections import defaultdict
from pathlib import Path
from statistics import mean, median

from benchmarks.histories import histories
from benchmarks.scratch_log import new_person, store
from companions.conversations.log import Line
from companions.conversations.search import index_lines, search

OWN_CHATS = Path(__file__).parent / "data" / "recall"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", nargs="*", type=Path, default=[OWN_CHATS])
    parser.add_argument("--every", type=int, default=1, metavar="N", help="ask only every Nth question")
    parser.add_argument("--effort", nargs="+", choices=["fast", "deep"], default=["fast", "deep"])
    arguments = parser.parse_args()

    answers: dict[tuple[str, str], list[tuple[float, float]]] = defaultdict(list)
    indexing: dict[str, list[tuple[int, float]]] = defaultdict(list)
    for history in (history for path in arguments.paths for history in histories(path)):
        person = new_person(history.language)
        store(person, [Line(**line._asdict()) for line in history.lines])
        started = time.process_time()
        while index_lines(person):
            pass
        indexing[history.dataset].append((len(history.lines), time.process_time() - started))
        for question in history.questions[:: arguments.every]:
            for effort in arguments.effort:
                started = time.process_time()
                results = search(person, question.text, limit=10, now=question.now, effort=effort)
                seconds = time.process_time() - started
                found = question.evidence & {hit.message.client_id for hit in results.hits}
                answers[history.dataset, effort].append((len(found) / len(question.evidence), seconds))

    print("Times are the processor's.")
    for (dataset, effort), rows in answers.items():
        recall, latency = mean(share for share, _ in rows), median(seconds for _, seconds in rows)
        print(f"{dataset} {effort}: recall@10 {recall:.3f} on {len(rows)} questions, p50 {latency * 1000:.1f} ms")
    for dataset, runs in indexing.items():
        print(f"{dataset}: {sum(n for n, _ in runs) / sum(seconds for _, seconds in runs):.0f} lines indexed a second")


if __name__ == "__main__":
    main()
