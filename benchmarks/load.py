"""A bounded load on throwaway PostgreSQL and Redis servers, on loopback.

    python -m benchmarks.load [--people 1000] [--clients 32] [--turns 1280]

Each turn asks for a context and logs an exchange; one in five searches too. Then the same backlog is worked off by one
worker process and by two, with the web process idle.
"""

import argparse
import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median, quantiles
from typing import Any

import psycopg

from benchmarks.wire import Wire
from tests.services import Postgres, Redis, Server, eventually

COMPANIONS = ("lena", "marcus", "desk")
FILES = sorted((Path(__file__).parent / "data").glob("statements.*.jsonl"))
SENTENCES = [json.loads(row)["text"] for path in FILES for row in path.read_text(encoding="utf-8").splitlines()]
BACKLOG_PEOPLE, BACKLOG_EXCHANGES = 120, 10


def exchanges(chance: random.Random, count: int) -> dict[str, Any]:
    companion = chance.choice(COMPANIONS)
    lines = [{"role": role, "text": chance.choice(SENTENCES)} for role in ("user", "companion") * count]
    return {"conversation": companion, "companions": [companion], "messages": lines}


def scalar(server: Server, query: str) -> Any:
    with psycopg.connect(server.environment["DATABASE_URL"]) as connection:
        return (connection.execute(query).fetchone() or [None])[0]


def seconds_to_drain(server: Server) -> float:
    started = time.perf_counter()
    with psycopg.connect(server.environment["DATABASE_URL"], autocommit=True) as connection:
        eventually(lambda: not connection.execute("SELECT 1 FROM work_job LIMIT 1").fetchone(), seconds=900)
    return time.perf_counter() - started


@contextmanager
def workers(server: Server, processes: int) -> Iterator[int]:
    """Gives their process group."""
    celery = [sys.executable, "-m", "celery", "--quiet", "--app", "memory_admin.celery", "worker", "--beat"]
    options = [f"--concurrency={processes}", "--without-gossip", "--without-mingle"]
    worker = subprocess.Popen([*celery, *options], env=server.environment, start_new_session=True)
    try:
        yield worker.pid
    finally:
        os.killpg(worker.pid, signal.SIGKILL)
        worker.wait()


def chat(wire: Wire, seed: int, people: int, turns: int) -> list[tuple[str, float]]:
    chance, timings = random.Random(seed), []
    for turn in range(turns):
        user, body = f"/users/p{chance.randrange(people)}", exchanges(chance, 1)
        slug, text = body["conversation"], body["messages"][0]["text"]
        calls: list[tuple[str, str, Any, dict[str, Any]]] = [
            ("POST", "context", {"companion": slug, "conversation": slug, "text": text}, {}),
            ("POST", "messages", body, {}),
            *([("GET", "search", None, {"q": "my sister's birthday"})] if turn % 5 == 0 else []),
        ]
        for method, route, sent, query in calls:
            started = time.perf_counter()
            try:
                wire.call(method, f"{user}/{route}", sent, **query)
            except (RuntimeError, OSError) as error:
                print(error, file=sys.stderr)
                route = "errors"
                wire.reconnect()
            timings.append((route, time.perf_counter() - started))
    return timings


def report(timings: Sequence[tuple[str, float]], seconds: float) -> None:
    by_route = defaultdict(list)
    for route, taken in timings:
        by_route[route].append(1000 * taken)
    errors = by_route.pop("errors", [])
    print(f"{len(timings):,} requests in {seconds:.0f} s: {len(timings) / seconds:.0f} a second, {len(errors)} errors")
    for route, taken in by_route.items():
        print(f"  {route}: p50 {median(taken):.0f} ms, p95 {quantiles(taken, n=20)[-1]:.0f} ms")


def backlog_rate(server: Server, key: str, processes: int, run: int) -> float:
    """Lines a second. The workers are warmed up, then held while the backlog is stored."""

    def fill(prefix: str, people: int) -> None:
        wire, chance = Wire(server.port, key), random.Random(0)
        for number in range(people):
            wire.call("POST", f"/users/{prefix}-{run}-{number}/messages", exchanges(chance, BACKLOG_EXCHANGES))

    with workers(server, processes) as group:
        fill("warm", 40)
        seconds_to_drain(server)
        os.killpg(group, signal.SIGSTOP)
        fill("backlog", BACKLOG_PEOPLE)
        os.killpg(group, signal.SIGCONT)
        return 2 * BACKLOG_EXCHANGES * BACKLOG_PEOPLE / seconds_to_drain(server)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name, default in {"people": 1000, "clients": 32, "turns": 1280}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    with ExitStack() as stack:
        stack.callback((postgres := Postgres(durable=True)).close)
        stack.callback((redis := Redis()).stop)
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        server = stack.enter_context(
            Server(folder, "--no-worker", DATABASE_URL=postgres.new_database(), REDIS_URL=redis.url)
        )
        key = server.new_organization().headers["Authorization"].split()[1]

        with workers(server, 2), ThreadPoolExecutor(options.clients) as pool:
            wire, chance = Wire(server.port, key), random.Random(0)
            for number in range(options.people):
                wire.call("POST", f"/users/p{number}/messages", exchanges(chance, 2))
            seconds_to_drain(server)
            each, started = options.turns // options.clients, time.perf_counter()
            clients = [
                pool.submit(chat, Wire(server.port, key), n, options.people, each) for n in range(options.clients)
            ]
            report([timing for client in clients for timing in client.result()], time.perf_counter() - started)
            print(f"  the backlog was gone {seconds_to_drain(server):.0f} s later")
        lines = scalar(server, "SELECT count(*) FROM conversations_message")
        print(f"  {lines:,} lines stored of {4 * options.people + 2 * each * options.clients:,} sent")

        one, two = (backlog_rate(server, key, processes, run) for run, processes in enumerate((1, 2)))
        print(f"Lines worked off a second: {one:.0f} by one worker process, {two:.0f} by two ({two / one:.2f} times)")
        size = scalar(server, "SELECT pg_database_size(current_database()) / count(*) FROM conversations_message")
        print(f"Database: {size:,} bytes a line, with all that is derived from it")


if __name__ == "__main__":
    main()
