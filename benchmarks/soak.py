"""Clients chat, import and delete while the product's processes are killed at random, on loopback.

    python -m benchmarks.soak [--faults 200] [--seed 1] [--mode embedded] [--mode services]

The seed fixes what clients send and what is killed after how long. Clients send again until they are answered. At the
end every line must be stored once, no deleted word may be back, and memories and facts must equal a calm run's.
"""

import argparse
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any

from benchmarks.soak_clients import Chatter
from tests.faults.cluster import PACE, Cluster
from tests.faults.forking import ForkedServer

PEOPLE = ("ana", "ben")
# About as long as a round's requests and the work that they leave.
LATEST_FAULT_SECONDS = 0.3

Faults = dict[str, Callable[[], None]]


def restart(stop: Callable[[], None], start: Callable[[], None]) -> Callable[[], None]:
    def fault() -> None:
        stop()
        start()

    return fault


@contextmanager
def embedded(folder: str) -> Iterator[tuple[ForkedServer, Faults]]:
    with ForkedServer(folder, **PACE) as server:
        yield server, {"serve": restart(server.kill, server.start)}


@contextmanager
def services(folder: str) -> Iterator[tuple[ForkedServer, Faults]]:
    def kill_a_child() -> None:
        """Celery must notice, and start another."""
        children = subprocess.run(["pgrep", "-P", str(cluster.worker.pid)], capture_output=True).stdout.split()
        with suppress(ProcessLookupError):
            os.kill(int(children[0]), signal.SIGKILL) if children else faults["worker"]()

    with Cluster(folder, "--concurrency=2") as cluster:
        faults = {
            "web": restart(cluster.server.kill, cluster.server.start),
            "worker": restart(cluster.kill_worker, cluster.start_worker),
            "worker's child": kill_a_child,
            "Redis": restart(cluster.redis.stop, cluster.redis.start),
            "PostgreSQL": restart(lambda: cluster.postgres.stop(crash=True), cluster.postgres.start),
        }
        yield cluster.server, faults


MODES = {"embedded": embedded, "services": services}


def soak(mode: str, *, rounds: int, seed: int, calm: Any = None) -> tuple[Any, list[str]]:
    """One fault a round, unless this is the calm run. Returns the end state and what is wrong with it."""
    chance, struck, started = random.Random(seed), Counter[str](), time.monotonic()
    with (
        tempfile.TemporaryDirectory() as folder,
        MODES[mode](folder) as (server, faults),
        ThreadPoolExecutor(len(PEOPLE)) as pool,
    ):
        api = server.new_organization()
        clients = [Chatter(api, user, seed) for user in PEOPLE]
        for number in range(rounds):
            playing = [pool.submit(client.play, number) for client in clients]
            if calm is not None:
                time.sleep(chance.uniform(0, LATEST_FAULT_SECONDS))
                victim = chance.choice(list(faults))
                faults[victim]()
                struck[victim] += 1
            for round_played in playing:
                round_played.result()
        state = {client.user: client.end_state() for client in clients}
    problems = [f"{client.user}: {problem}" for client in clients for problem in client.problems]
    for user, parts in (calm or {}).items():
        for part, expected in parts.items():
            if (found := state[user][part]) != expected:
                problems.append(f"{user}: {part} differ: {list(found - expected)} for {list(expected - found)}")

    totals = sum((client.counts for client in clients), Counter[str]())
    totals.update({part: sum(own[part].total() for own in state.values()) for part in ("memories", "facts")})
    name = "calm" if calm is None else f"{mode}, {struck.total()} faults ({listed(struck)})"
    print(f"{name}, {time.monotonic() - started:.0f} s\n  {listed(totals)}")
    print(*(f"  {line}" for line in problems or ["all holds"]), sep="\n", flush=True)
    return state, problems


def listed(counts: Counter[str]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in sorted(counts.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--mode", action="append", choices=MODES, help="by default, both")
    options = parser.parse_args()
    calm, problems = soak("embedded", rounds=options.faults, seed=options.seed)
    for mode in options.mode or MODES:
        problems += soak(mode, rounds=options.faults, seed=options.seed, calm=calm)[1]
    sys.exit(bool(problems))


if __name__ == "__main__":
    main()
