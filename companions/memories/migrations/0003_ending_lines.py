import django.db.models.deletion
from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def link_ending_lines(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """Until now such a line was known only by its time."""
    lines = apps.get_model("conversations", "Message").objects.filter(
        person=models.OuterRef("person"), role="user", at=models.OuterRef("contradicted_at")
    )
    # A line that taught a memory since deleted is withheld, and ended nothing by itself.
    latest = lines.filter(withheld=False).order_by("-tells_a_change", "-number").values("pk")[:1]
    ended = apps.get_model("memories", "Memory").objects.using(schema_editor.connection.alias)
    ended.filter(reason="ended", replaced_by=None).update(ended_by=models.Subquery(latest))


class Migration(migrations.Migration):
    dependencies = [
        ("conversations", "0004_changes_told"),
        ("memories", "0002_dates_and_requests"),
    ]

    operations = [
        migrations.AddField(
            model_name="memory",
            name="ended_by",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="conversations.message"
            ),
        ),
        migrations.RunPython(link_ending_lines, migrations.RunPython.noop),
    ]
