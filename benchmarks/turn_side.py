"""One installed version for benchmarks.turn, run by its own Python: a JSON command a line, an answer a line.

It uses only the REST API, `createorg` and `work_once`, which every release has.
"""

import io
import json
import sys
import time
from collections.abc import Callable
from typing import Any

import django
from django.core.management import call_command
from django.db import connection
from django.test import Client


class Side:
    def __init__(self) -> None:
        django.setup()
        call_command("migrate", verbosity=0)
        printed = io.StringIO()
        call_command("createorg", "benchmark", stdout=printed)
        self._client = Client(
            headers={"Authorization": f"Bearer {printed.getvalue().split()[-1]}", "Host": "localhost"}
        )
        self.call("PUT", "/companions/ada", {"name": "Ada", "kind": "companion"})

    def call(self, method: str, path: str, body: dict[str, Any]) -> None:
        response = self._client.generic(method, f"/api/v1{path}", json.dumps(body), "application/json")
        assert response.status_code < 300, response.content

    def log(self, lines: list[dict[str, Any]]) -> None:
        self.call("POST", "/users/someone/messages", {"conversation": "chat", "companions": ["ada"], "messages": lines})

    def work(self) -> None:
        from memory_admin.work.pipeline import work_once

        while work_once():
            pass

    def turn(self, lines: list[dict[str, Any]]) -> dict[str, tuple[float, int]]:
        asked = {"companion": "ada", "conversation": "chat", "text": lines[0]["text"], "now": lines[0]["at"]}
        return {
            "Context": cost(lambda: self.call("POST", "/users/someone/context", asked)),
            "Logging": cost(lambda: self.log(lines)),
            "Worker": cost(self.work),
        }


def cost(action: Callable[[], None]) -> tuple[float, int]:
    """Processor seconds on all threads, and queries. SQLite's BEGIN is left out, as Django leaves out PostgreSQL's."""
    queries = 0

    def count(execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        nonlocal queries
        queries += not sql.startswith("BEGIN")
        return execute(sql, *rest)

    with connection.execute_wrapper(count):
        started = time.process_time()
        action()
        return time.process_time() - started, queries


def main() -> None:
    answers, sys.stdout = sys.stdout, sys.stderr
    side = Side()
    for row in sys.stdin:
        command, answer = json.loads(row), {}
        if "history" in command:
            side.log(command["history"])
            side.work()
        else:
            answer = side.turn(command["turn"])
        print(json.dumps(answer), file=answers, flush=True)


if __name__ == "__main__":
    main()
