"""The services mode as separate processes, each of which can be killed and started again."""

import os
import signal
from contextlib import ExitStack, suppress

from tests.faults.forking import ForkedServer
from tests.services import Postgres, Redis

PACE = {"MEMORY_ADMIN_LEASE_SECONDS": "2", "MEMORY_ADMIN_SWEEP_SECONDS": "1"}


class Cluster(ExitStack):
    """PostgreSQL, Redis, a web process, a worker and its beats."""

    def __init__(self, folder, *worker_options, beats=1):
        super().__init__()
        self.postgres, self.redis, self.worker_options = Postgres(), Redis(), worker_options
        self.callback(self.postgres.close)
        self.callback(self.redis.stop)
        self.database = self.postgres.new_database()
        settings = {"DATABASE_URL": self.database, "REDIS_URL": self.redis.url, "CELERY_SKIP_CHECKS": "1", **PACE}
        self.server = self.enter_context(ForkedServer(folder, "--no-worker", **settings))
        for number in range(beats):
            self.callback(_kill, self._celery("beat", f"--schedule={folder}/beat{number}"))
        self.start_worker()
        self.callback(self.kill_worker)

    def _celery(self, *arguments):
        return self.server.launch("celery", "--quiet", "--app", "memory_admin.celery", *arguments)

    def start_worker(self):
        self.worker = self._celery("worker", "--without-gossip", "--without-mingle", *self.worker_options)

    def kill_worker(self):
        _kill(self.worker)


def _kill(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
