"""Starts the product's processes as forks of one that has imported it, so that a restart costs a tenth as much.

A fork has no connection, thread or cache of its parent's, which never opens the database.
"""

import gc
import json
import os
import subprocess
import sys
import threading
from importlib import import_module
from pathlib import Path

from tests.services import Server, eventually

PROGRAMS = {"memory-admin": "memory_admin.cli", "celery": "celery.__main__"}


class Fork:
    """As much of `Popen` as the tests use."""

    def __init__(self, ask, command, log):
        self._ask, self.returncode = ask, None
        self.pid = ask(command=command, log=str(log))

    def poll(self):
        if self.returncode is None:
            self.returncode = self._ask(pid=self.pid)
        return self.returncode

    def wait(self):
        eventually(lambda: self.poll() is not None, what="a process to end")
        return self.returncode


class ForkedServer(Server):
    """On words alone: what is stored, and when, does not depend on the encoder."""

    def __init__(self, folder, *arguments, **environment):
        self._parent, self._lock = None, threading.Lock()
        super().__init__(folder, *arguments, MEMORY_ADMIN_ENCODER="none", OPENBLAS_NUM_THREADS="1", **environment)

    def launch(self, *command, log=None):
        self._parent = self._parent or subprocess.Popen(
            [sys.executable, "-m", __name__],
            env=self.environment,
            cwd=Path(__file__).parents[2],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        return Fork(self._ask, command, log or self.log)

    def _ask(self, **question):
        with self._lock:
            print(json.dumps(question), file=self._parent.stdin, flush=True)
            return json.loads(self._parent.stdout.readline())

    def run(self, *arguments):
        printed = self.log.with_name("command.log")
        printed.write_text("")
        assert self.launch("memory-admin", *arguments, log=printed).wait() == 0, printed.read_text()
        return printed.read_text()

    def __exit__(self, *error):
        super().__exit__(*error)
        self._parent.communicate()


def _import_the_product():
    from memory_admin import asgi  # noqa: F401, I001 (it sets Django up, so it comes first)
    from django.conf import settings
    from django.db.migrations.loader import MigrationLoader

    celery = ["memory_admin.work.tasks", "celery.bin.celery", "celery.apps.worker", "kombu.transport.redis"]
    for name in ["memory_admin.urls", "memory_admin.management.commands.serve", *(celery * bool(settings.REDIS_URL))]:
        import_module(name)
    MigrationLoader(None)
    gc.freeze()


def _become(command, log):
    os.setsid()
    print(os.getpid(), flush=True)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for stream in (1, 2):
        os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND | os.O_CREAT), stream)
    sys.argv = command
    import_module(PROGRAMS[command[0]]).main()


def _main():
    _import_the_product()
    for question in map(json.loads, sys.stdin):
        if "pid" in question:
            ended, status = os.waitpid(question["pid"], os.WNOHANG)
            print(json.dumps(os.waitstatus_to_exitcode(status) if ended else None), flush=True)
        elif os.fork() == 0:
            return _become(**question)
    return None


if __name__ == "__main__":
    _main()
