"""What a whole turn costs (its context, logging it, and the worker's round), beside another checkout in the same run.

    git worktree add /tmp/before COMMIT
    python -m benchmarks.turn LOCOMO_FILE --beside /tmp/before

Each side first logs and works off the start of the conversation. They then take turns over the same exchanges, in
process, each on its own SQLite database. Times are the processor's, so a busy machine changes them little.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from statistics import mean, median
from typing import Any

from benchmarks.histories import histories, rows_of
from benchmarks.machine import processor

WARM_UP = 5


class Side:
    def __init__(self, checkout: Path, folder: str) -> None:
        environment = {name: value for name, value in os.environ.items() if name not in ("DATABASE_URL", "REDIS_URL")}
        environment |= {
            "PYTHONPATH": str(checkout),
            "MEMORY_ADMIN_DATA_DIR": folder,
            "DJANGO_SETTINGS_MODULE": "memory_admin.settings",
            "OPENBLAS_NUM_THREADS": "1",
        }
        command = [sys.executable, "-P", str(Path(__file__).with_name("turn_side.py"))]
        self.process = subprocess.Popen(
            command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        self.costs: dict[str, list[tuple[float, int]]] = defaultdict(list)

    def ask(self, **command: Any) -> dict[str, Any]:
        assert self.process.stdin and self.process.stdout
        print(json.dumps(command), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def turn(self, lines: list[dict[str, Any]]) -> None:
        parts = self.ask(turn=lines)
        parts["Whole turn"] = [sum(column) for column in zip(*parts.values(), strict=True)]
        for part, cost in parts.items():
            self.costs[part].append(cost)

    def milliseconds(self, part: str) -> float:
        return 1000 * mean(seconds for seconds, _ in self.costs[part][WARM_UP:])

    def queries(self, part: str) -> str:
        counts = [queries for _, queries in self.costs[part][WARM_UP:]]
        return f"{median(counts):.0f} ({mean(counts):.1f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("path", type=Path)
    parser.add_argument("--beside", required=True, type=Path, metavar="CHECKOUT")
    parser.add_argument("--history", type=int, default=200, help="lines to start from")
    parser.add_argument("--turns", type=int, default=100)
    arguments = parser.parse_args()
    rows = rows_of(next(histories(arguments.path)))
    # A chat client names no ids.
    rows = [{name: value for name, value in row.items() if name != "id"} for row in rows]
    starts = [n for n in range(arguments.history, len(rows) - 1) if rows[n]["role"] == "user"]
    with ExitStack() as stack:
        ours, theirs = sides = [
            Side(checkout, stack.enter_context(tempfile.TemporaryDirectory()))
            for checkout in (Path(__file__).parents[1], arguments.beside)
        ]
        for side in sides:
            stack.enter_context(side.process)
            side.ask(history=rows[: arguments.history])
        for start in starts[: WARM_UP + arguments.turns]:
            for side in sides:
                side.turn(rows[start : start + 2])
    print(f"{processor()}. Mean processor time, and the median (and mean) number of queries.")
    print("| | ms | The other's | Ratio | Queries | The other's |\n|---|---|---|---|---|---|")
    for part in ours.costs:
        own, other = ours.milliseconds(part), theirs.milliseconds(part)
        print(
            f"| {part} | {own:.1f} | {other:.1f} | {own / other:.2f} | {ours.queries(part)} | {theirs.queries(part)} |"
        )


if __name__ == "__main__":
    main()
