"""Copies an embedded database into the configured one, row for row."""

from collections.abc import Callable
from pathlib import Path

from django.apps import apps
from django.contrib.auth.models import Group, Permission
from django.contrib.contenttypes.models import ContentType
from django.core.management.color import no_style
from django.db import connection, connections, transaction
from django.db.migrations.recorder import MigrationRecorder

from companions.accounts.models import Organization
from companions.batches import in_batches
from companions.errors import Invalid

SOURCE = "source"
CHUNK = 1000


def copy_database(source: Path, on_rows: Callable[[int], object]) -> None:
    """In one transaction: if it fails, the target stays empty."""
    if not source.is_file():
        raise Invalid("source", f"{source} is not a file.")
    if Organization.objects.exists():
        raise Invalid("DATABASE_URL", "That database is in use already. Give an empty one.")
    config = {"ENGINE": "django.db.backends.sqlite3", "NAME": source}
    connections.settings[SOURCE] = connections.configure_settings({"default": config})["default"]
    if set(MigrationRecorder(connections[SOURCE]).applied_migrations()) != set(
        MigrationRecorder(connection).applied_migrations()
    ):
        raise Invalid("source", "It is not a database of this version. Start `memory-admin serve` on it once first.")

    models = [model for model in apps.get_models(include_auto_created=True) if not model._meta.proxy]
    # Foreign keys are checked at the commit, so the order of the tables does not matter.
    with transaction.atomic(), transaction.atomic(using=SOURCE):
        for made_by_migrate in (Group, Permission, ContentType):
            made_by_migrate.objects.all().delete()
        for model in models:
            rows = model._base_manager.using(SOURCE).order_by("pk").iterator(CHUNK)
            for chunk in in_batches(rows, CHUNK):
                model._base_manager.using("default").bulk_create(chunk)
                on_rows(len(chunk))
        with connection.cursor() as cursor:
            for statement in connection.ops.sequence_reset_sql(no_style(), models):
                cursor.execute(statement)
