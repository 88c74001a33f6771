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
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from benchmarks.soak_clients import Chatter
from tests.faults.cluster import PACE, Cluster
from tests.faults.forking import ForkedServer
from tests.services import eventually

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
    def children() -> list[bytes]:
        return subprocess.run(["pgrep", "-P", str(cluster.worker.pid)], capture_output=True).stdout.split()

    def kill_a_child() -> None:
        """Celery must notice, and start another."""
        with suppress(ProcessLookupError):
            os.kill(int(eventually(children, what="the worker's children", every=0.5)[0]), signal.SIGKILL)

    def kill_the_worker() -> None:
        with starting:
            cluster.kill_worker()
            cluster.start_worker()

    def supervise() -> None:
        """As `serve` and Compose do."""
        while not done.wait(1):
            with starting:
                if cluster.worker.poll() is not None:
                    last = "\n".join(cluster.server.log.read_text().splitlines()[-3:])
                    print(f"The worker exited by itself, and is started again. The log ends:\n{last}", file=sys.stderr)
                    cluster.kill_worker()
                    cluster.start_worker()

    starting, done = threading.Lock(), threading.Event()
    with Cluster(folder, "--concurrency=2") as cluster:
        (supervisor := threading.Thread(target=supervise)).start()
        cluster.callback(supervisor.join)
        cluster.callback(done.set)
        faults = {
            "web": restart(cluster.server.kill, cluster.server.start),
            "worker": kill_the_worker,
            "worker's child": kill_a_child,
            "Redis": restart(cluster.redis.stop, cluster.redis.start),
            "PostgreSQL": restart(lambda: cluster.postgres.stop(crash=True), cluster.postgres.start),
        }
        yield cluster.server, faults


MODES = {"embedded": embedded, "services": services}


@dataclass(frozen=True)
class Run:
    faults: Counter[str]
    counts: Counter[str]
    problems: list[str]
    state: dict[tuple[str, str], Counter[Any]]  # By person and part.


def soak(mode: str, *, rounds: int, seed: int, calm: bool = False) -> Run:
    """One fault a round."""
    chance, struck = random.Random(seed), Counter[str]()
    with (
        tempfile.TemporaryDirectory() as folder,
        MODES[mode](folder) as (server, faults),
        ThreadPoolExecutor(len(PEOPLE)) as pool,
    ):
        api = server.new_organization()
        clients = [Chatter(api, user, seed) for user in PEOPLE]
        for number in range(rounds):
            playing = [pool.submit(client.play, number) for client in clients]
            if not calm:
                time.sleep(chance.uniform(0, LATEST_FAULT_SECONDS))
                victim = chance.choice(list(faults))
                faults[victim]()
                struck[victim] += 1
            for round_played in playing:
                round_played.result()
        state = {(client.user, part): rows for client in clients for part, rows in client.end_state().items()}
    problems = [f"{client.user}: {problem}" for client in clients for problem in client.problems]
    return Run(struck, sum((client.counts for client in clients), Counter[str]()), problems, state)


def report(name: str, run: Run, calm: Run) -> bool:
    """True if all holds."""
    problems, counts = list(run.problems), run.counts.copy()
    for (user, part), found in run.state.items():
        counts[part] += found.total()
        if found != (expected := calm.state[user, part]):
            problems.append(f"{user}: {part} differ: {list(found - expected)} for {list(expected - found)}")
    print(f"{name}, {run.faults.total()} faults: {listed(run.faults) or 'none'}")
    print(*(f"  {line}" for line in [listed(counts), *(problems or ["all holds"])]), sep="\n", flush=True)
    return not problems


def listed(counts: Counter[str]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in sorted(counts.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--mode", action="append", choices=MODES, help="by default, both")
    options = parser.parse_args()
    with ThreadPoolExecutor(1 + len(MODES)) as pool:
        start = partial(pool.submit, soak, rounds=options.faults, seed=options.seed)
        runs = {"calm": start("embedded", calm=True), **{mode: start(mode) for mode in options.mode or MODES}}
        holding = [report(name, run.result(), runs["calm"].result()) for name, run in runs.items()]
    sys.exit(not all(holding))


if __name__ == "__main__":
    main()
