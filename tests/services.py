"""Throwaway servers on loopback: the installed PostgreSQL, PgBouncer and Redis, and the product itself."""

import atexit
import glob
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import httpx
import psycopg
import pytest

COMMAND = str(Path(sys.executable).with_name("memory-admin"))
AS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0
PGBOUNCER = """
[databases]
* = host=127.0.0.1 port={postgres}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = trust
auth_file = {users}
pool_mode = transaction
server_round_robin = 1
"""


def binary(name):
    """Its path. A missing one skips the test, except under CI, where it fails it."""
    found = max(glob.glob(f"/usr/lib/postgresql/*/bin/{name}"), default=None) or shutil.which(name)
    found = found or shutil.which(name, path="/usr/sbin")
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def eventually(condition, seconds=120, what="the condition", every=0.05):
    """Polls until the condition gives something true. The limit only ends a hang; it asserts no speed."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(every)
    return result


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Postgres:
    def __init__(self, *, durable=False):
        binary("initdb")
        self.fsync = "on" if durable else "off"
        self.folder, self.port, self.databases = tempfile.mkdtemp(prefix="postgres-"), free_port(), 0
        # PostgreSQL refuses to run as root.
        self.user = "nobody" if AS_ROOT else None
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run("initdb", "-D", self.folder, "-U", "test", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8", "-N")
        self.start()

    def _run(self, name, *arguments):
        subprocess.run([binary(name), *arguments], user=self.user, cwd=self.folder, check=True, capture_output=True)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k '' -c fsync={self.fsync} -c max_connections=200"
        self._run("pg_ctl", "-D", self.folder, "-o", options, "-l", f"{self.folder}/log", "-w", "start")

    def stop(self, *, crash=False):
        self._run("pg_ctl", "-D", self.folder, "-m", "immediate" if crash else "fast", "-w", "stop")

    @contextmanager
    def pooled(self, url):
        """That database's URL through PgBouncer, which gives each transaction another connection than the last."""
        port, users, config = free_port(), Path(self.folder, "users"), Path(self.folder, "pgbouncer.ini")
        users.write_text('"test" ""')
        config.write_text(PGBOUNCER.format(postgres=self.port, port=port, users=users))
        process = subprocess.Popen([binary("pgbouncer"), "--quiet", config], user=self.user, cwd=self.folder)
        try:
            eventually(lambda: listening(port), what="PgBouncer")
            url = url.replace(f":{self.port}/", f":{port}/")
            with psycopg.connect(url) as one, psycopg.connect(url) as other:
                one.execute("SELECT 1"), other.execute("SELECT 1")  # So that it has two to choose from.
            yield url
        finally:
            process.kill()
            process.wait()

    def new_database(self):
        """The URL of an empty database."""
        self.databases += 1
        self._run("createdb", "-h", "127.0.0.1", "-p", str(self.port), "-U", "test", f"db{self.databases}")
        return f"postgres://test@127.0.0.1:{self.port}/db{self.databases}"

    def close(self):
        self.stop()
        shutil.rmtree(self.folder)


class Redis:
    def __init__(self):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.start()

    def start(self):
        command = [binary("redis-server"), "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL, cwd=tempfile.gettempdir())
        eventually(lambda: listening(self.port), what="Redis")

    def stop(self):
        self.process.kill()
        self.process.wait()


def product_environment(folder, **extra):
    """Nothing of the tests' own settings, nor of the developer's, reaches the product."""
    ours = ("DJANGO_", "DATABASE_URL", "REDIS_URL", "LLM_", "COLLECTIVE_", "MEMORY_ADMIN_DATA_DIR", "MEMORY_ADMIN_URL")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    return {**inherited, "MEMORY_ADMIN_DATA_DIR": str(folder), **extra}


@cache
def _empty_database():
    """Migrating takes seconds, so it is done once, and servers start on a copy."""
    folder = tempfile.mkdtemp(prefix="memory-admin-empty-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    subprocess.run(
        [COMMAND, "migrate", "--skip-checks"], env=product_environment(folder), check=True, capture_output=True
    )
    return Path(folder, "memory.sqlite3")


class Server:
    """`memory-admin serve`, as a user runs it."""

    def __init__(self, folder, *arguments, **environment):
        self.port, self.arguments = free_port(), arguments
        self.url = f"http://127.0.0.1:{self.port}"
        self.environment = product_environment(Path(folder) / "data", **environment)
        self.log = Path(folder) / "serve.log"
        database = Path(folder, "data", "memory.sqlite3")
        if "DATABASE_URL" not in environment and not database.exists():
            database.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            shutil.copy(_empty_database(), database)
        self.start()

    def launch(self, program, *arguments):
        with self.log.open("ab") as log:
            command = [Path(COMMAND).with_name(program), *arguments]
            return subprocess.Popen(command, env=self.environment, stdout=log, stderr=log, start_new_session=True)

    def start(self):
        self.process = self.launch("memory-admin", "serve", "--port", str(self.port), *self.arguments)
        eventually(self._ready, seconds=600, what="the server")

    def _ready(self):
        assert self.process.poll() is None, self.log.read_text()
        try:
            return listening(self.port) and httpx.get(f"{self.url}/healthz", trust_env=False, verify=False).is_success
        except httpx.TransportError:
            return False

    def run(self, *arguments):
        """Another command on the same data. Returns what it printed."""
        done = subprocess.run([COMMAND, *arguments], env=self.environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def api(self, key):
        headers = {"Authorization": f"Bearer {key}"}
        return httpx.Client(base_url=f"{self.url}/api/v1", headers=headers, timeout=300, trust_env=False, verify=False)

    def new_organization(self, slug="acme"):
        """An API client with its key, and the companions lena and marcus and the agents desk and travel."""
        api = self.api(self.run("createorg", slug).split()[-1])
        for name, kind in {"lena": "companion", "marcus": "companion", "desk": "agent", "travel": "agent"}.items():
            api.put(f"/companions/{name}", json={"name": name.title(), "kind": kind}).raise_for_status()
        return api

    def kill(self):
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        if self.process.poll() is None:
            self.kill()
