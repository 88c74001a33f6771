from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import connection


class Command(BaseCommand):
    help = "Writes a consistent copy of the embedded database, while the server goes on running."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *, file: Path, **options: Any) -> None:
        if connection.vendor != "sqlite":
            raise CommandError("DATABASE_URL is set: back PostgreSQL up with pg_dump.")
        if "accounts_person" not in connection.introspection.table_names():
            raise CommandError("MEMORY_ADMIN_DATA_DIR holds no database.")
        try:
            file.touch(mode=0o600, exist_ok=False)
        except OSError as error:
            raise CommandError(f"{file}: {error.strerror}") from None
        with connection.cursor() as cursor:
            cursor.execute("VACUUM INTO %s", [str(file)])
        self.stdout.write(f"Wrote {file}")
