from typing import Any

from django.db import migrations, models


def trace_memories_to_their_import(apps: Any, schema_editor: Any) -> None:
    """A file's own memories have a digest as their origin, and were made while their import ran."""
    observations = apps.get_model("memories", "Observation").objects
    unclaimed = observations.filter(session=None, imported_at=None, origin__regex=r"^[0-9a-f]{32}$")
    for job in apps.get_model("transfer", "Import").objects.exclude(format="memory-admin").order_by("-pk"):
        if job.counts.get("memories"):
            made = unclaimed.filter(person=job.person_id, memory__created_at__gte=job.created_at)
            made = made.filter(memory__created_at__lte=job.ended_at) if job.ended_at else made
            made.update(imported_at=job.created_at)


class Migration(migrations.Migration):
    dependencies = [("transfer", "0001_initial"), ("memories", "0002_dates_and_requests")]

    operations = [
        migrations.AddField(model_name="import", name="undone_at", field=models.DateTimeField(null=True)),
        migrations.RunPython(trace_memories_to_their_import, migrations.RunPython.noop),
    ]
