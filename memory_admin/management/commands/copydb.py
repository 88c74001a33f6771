from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import DatabaseError
from tqdm import tqdm

from companions.errors import Refusal
from memory_admin.operations.copying import copy_database
from memory_admin.startup import migrate


class Command(BaseCommand):
    help = "Copies a SQLite database into the empty database that DATABASE_URL names. Stop `serve` first."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("source", type=Path, help="memory.sqlite3 in the data folder, or a backup")

    def handle(self, *, source: Path, **options: Any) -> None:
        migrate()
        with tqdm(unit=" rows", disable=not options["verbosity"]) as bar:
            try:
                copy_database(source, bar.update)
            except (Refusal, DatabaseError) as error:
                raise CommandError(error) from None
