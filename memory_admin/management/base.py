"""What the commands that work on the data share."""

from typing import Any

from django.core.management import BaseCommand, CommandError

from companions.errors import Refusal
from companions.language.characters import UNSTORABLE
from memory_admin.management.startup import migrate


class DataCommand(BaseCommand):
    """Starts on a migrated database, and ends a refusal with one line."""

    requires_system_checks = []

    def execute(self, *args: Any, **options: Any) -> Any:
        # A path is no `str`, and may hold any bytes.
        if any(isinstance(value, str) and UNSTORABLE.search(value) for value in options.values()):
            raise CommandError("The arguments are not valid UTF-8.")
        migrate()
        try:
            return super().execute(*args, **options)
        except Refusal as refusal:
            raise CommandError(refusal) from None
