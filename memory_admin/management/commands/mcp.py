import os
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError
from django.db import connection

from companions.errors import Refusal
from memory_admin.actions.agents import Agent, agent_for
from memory_admin.doors.common import authenticate
from memory_admin.management.startup import migrate

KEY = "MEMORY_ADMIN_KEY"


class Command(BaseCommand):
    help = f"Serves MCP on stdio, with the bound personal key in {KEY}. It uses the data itself, and needs no `serve`."
    requires_system_checks = []

    def handle(self, **options: Any) -> None:
        secret = os.environ.get(KEY, "").strip()
        if not secret:
            raise CommandError(f"Set {KEY} to a personal key that is bound to one companion.")

        def find_agent(context: object = None) -> Agent:
            return agent_for(authenticate(f"Bearer {secret}"))

        migrate()
        try:
            find_agent()
        except Refusal as refusal:
            store = "DATABASE_URL" if connection.vendor == "postgresql" else settings.DATA_DIR
            raise CommandError(f"{KEY}: {refusal} (Looked in {store}.)") from None
        connection.close()

        from memory_admin.doors.mcp.server import build_server

        build_server(find_agent).run("stdio")
