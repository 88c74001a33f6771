from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser
from django.db import DatabaseError
from tqdm import tqdm

from memory_admin.management.base import DataCommand
from memory_admin.management.copying import copy_database


class Command(DataCommand):
    help = "Copies a SQLite database into the empty database that DATABASE_URL names. Stop `serve` first."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("source", type=Path, help="memory.sqlite3 in the data folder, or a backup")

    def handle(self, *, source: Path, **options: Any) -> None:
        with tqdm(unit=" rows", disable=not options["verbosity"]) as bar:
            try:
                copy_database(source, bar.update)
            except DatabaseError as error:
                raise CommandError(error) from None
