import os
import sys
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from companions.accounts.models import Person
from memory_admin.startup import migrate
from memory_admin.transfer.exporting import export_chunks


class Command(BaseCommand):
    help = "Writes everything held about one person as a JSON document, which `import` reads."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--org", required=True, help="the organization's slug")
        parser.add_argument("--user", required=True, help="the person's user id")
        parser.add_argument("--output", type=Path, help="a file, readable by you alone (default: standard output)")

    def handle(self, *, org: str, user: str, output: Path | None, **options: Any) -> None:
        migrate()
        person = Person.objects.filter(organization__slug=org, user_id=user).first()
        if person is None:
            raise CommandError(f"There is no user “{user}” in an organization “{org}”.")
        try:
            if output is None:
                sys.stdout.buffer.writelines(export_chunks(person))
                return
            with open(output, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                file.writelines(export_chunks(person))
        except OSError as error:
            raise CommandError(f"{output or 'standard output'}: {error.strerror}") from None
