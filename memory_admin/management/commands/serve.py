import signal
import socket
import sys
import threading
from contextlib import ExitStack
from typing import Any

import uvicorn
from django.conf import settings
from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import connection
from django.urls import get_resolver

from companions.accounts.links import issue_link
from companions.accounts.models import Link, Person
from companions.language.encoder import get_encoder
from companions.language.reader.networks import network_beside, word_network
from memory_admin.actions.addresses import DEFAULT_HOST, DEFAULT_PORT, absolute_url
from memory_admin.management import startup
from memory_admin.work import embedded


class Command(BaseCommand):
    help = "Migrates, serves and works: in threads, or with REDIS_URL in a Celery worker with beat."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default=DEFAULT_HOST)
        parser.add_argument("--port", type=int, default=DEFAULT_PORT)
        parser.add_argument("--demo", action="store_true", help="add a demo organization and print links into it")
        parser.add_argument("--no-worker", action="store_true", help="leave the work to workers started elsewhere")
        parser.add_argument("--concurrency", type=int, default=2, help="processes of the Celery worker")

    def handle(self, *, host: str, port: int, demo: bool, no_worker: bool, concurrency: int, **options: Any) -> None:
        listener = self._listen(host, port)
        shown = "127.0.0.1" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        address = f"http://{shown}:{listener.getsockname()[1]}"
        settings.ALLOWED_HOSTS.append(shown)

        threading.Thread(target=self._load_models, daemon=True).start()
        startup.allow_many_connections()
        startup.migrate()
        get_resolver().url_patterns  # noqa: B018 (imports every view now, and not in the first request)
        self._say(f"Memory Admin is at {absolute_url('/', listening=address)}")
        if demo:
            self._seed_demo(address)
        elif not Person.objects.filter(is_staff=True).exists():
            Link.objects.filter(purpose=Link.Purpose.SETUP).delete()
            link = absolute_url(issue_link(Link.Purpose.SETUP)[1], listening=address)
            self._say(f"Create the first organization and its admin (this link works once):\n  {link}")

        # Uvicorn raises the signal again once it has stopped, which must still let the children be stopped.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        with ExitStack() as stack:
            if not no_worker and settings.REDIS_URL:
                stack.enter_context(startup.celery_processes(concurrency))
            elif not no_worker:
                embedded.start()
            connection.close()
            config = uvicorn.Config(
                "memory_admin.asgi:application",
                http="memory_admin.serving.connections:WatchedConnection",
                lifespan="off",
                ws="none",
                log_config=None,
                access_log=False,
                server_header=False,
                timeout_graceful_shutdown=5,
            )
            try:
                uvicorn.Server(config).run([listener])
            except KeyboardInterrupt:
                self._say("Stopped.")

    def _listen(self, host: str, port: int) -> socket.socket:
        """Before anything else, so that a port in use is reported at once."""
        try:
            listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
        except (OSError, OverflowError) as error:
            raise CommandError(f"--host {host} --port {port}: cannot listen there: {error}") from None
        # Connections inherit it. Without it, a reply on a kept-alive connection waits 40 ms for an acknowledgement.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return listener

    def _load_models(self) -> None:
        encoder = get_encoder(settings.ENCODER)
        if encoder is None:
            self._say(
                f"No encoder (MEMORY_ADMIN_ENCODER={settings.ENCODER}): running on words alone until there is one."
            )
        elif network_beside(encoder) is word_network():
            self._say("No base model for the reader (MEMORY_ADMIN_READER_BASE): learning by words alone meanwhile.")

    def _seed_demo(self, address: str) -> None:
        from memory_admin.management.demo import seed_demo

        for who, person in seed_demo().items():
            link = absolute_url(issue_link(Link.Purpose.SIGN_IN, person=person)[1], listening=address)
            self._say(f"Sign in as {who} (this link works once):\n  {link}")

    def _say(self, line: str) -> None:
        self.stdout.write(line)
        self.stdout.flush()
