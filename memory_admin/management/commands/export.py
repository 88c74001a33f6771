import os
import sys
from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser

from memory_admin.management.base import DataCommand
from memory_admin.management.people import add_person_arguments, named_person
from memory_admin.transfer.exporting import export_chunks


class Command(DataCommand):
    help = "Writes everything held about one person as a JSON document, which `import` reads."

    def add_arguments(self, parser: CommandParser) -> None:
        add_person_arguments(parser)
        parser.add_argument("--output", type=Path, help="a file, readable by you alone (default: standard output)")

    def handle(self, *, org: str, user: str, output: Path | None, **options: Any) -> None:
        person = named_person(org, user)
        try:
            if output is None:
                sys.stdout.buffer.writelines(export_chunks(person))
                return
            with open(output, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                file.writelines(export_chunks(person))
        except OSError as error:
            raise CommandError(f"{output or 'standard output'}: {error.strerror}") from None
