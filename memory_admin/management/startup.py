"""What a command does before its work: migrating and, for `serve`, starting Celery."""

import logging
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

log = logging.getLogger(__name__)
# Longer than the server takes to stop: Ctrl+C reaches the children first.
WATCH_SECONDS = 6
OPEN_FILES = 65_536


def migrate() -> None:
    """Skipped when there is nothing to do, which spares most of a second at every start."""
    if connection.vendor == "postgresql":
        # Directly, since the pool would retry in silence and then give a time-out as the cause.
        with connection.wrap_database_errors:
            connection.Database.connect(**connection.get_connection_params()).close()  # type: ignore[attr-defined]
    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        with FileLock(settings.DATA_DIR / "migrate.lock"):
            call_command("migrate", verbosity=0, skip_checks=True)


def allow_many_connections() -> None:
    """Each is an open file, of which a process is usually given only 1,024 until it asks for more."""
    with suppress(ImportError, ValueError):
        import resource

        usual, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = OPEN_FILES if most == resource.RLIM_INFINITY else min(OPEN_FILES, most)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(usual, wanted), most))


@contextmanager
def celery_processes(concurrency: int) -> Iterator[None]:
    """A worker and beat, for as long as the block runs. One that exits is started again."""
    celery = [sys.executable, "-m", "celery", "--quiet", "--app", "memory_admin.celery"]
    worker = ["worker", f"--concurrency={concurrency}", "--without-gossip", "--without-mingle", "--without-heartbeat"]
    children = [subprocess.Popen([*celery, *command]) for command in (worker, ["beat"])]
    stopping = threading.Event()

    def watch() -> None:
        while not stopping.wait(WATCH_SECONDS):
            for n, child in enumerate(children):
                if child.poll() is not None:
                    log.error("A Celery process exited with status %s, and is started again.", child.returncode)
                    children[n] = subprocess.Popen(child.args)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        stopping.set()
        watcher.join()
        for child in children:
            child.terminate()
        for child in children:
            child.wait()
