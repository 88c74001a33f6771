from django.db import migrations, models
from django.db.migrations.state import StateApps


def note_lines_off_the_record(apps: StateApps, _editor: object) -> None:
    lines = apps.get_model("conversations", "Message").objects.filter(off_record=True)
    conversations = apps.get_model("conversations", "Conversation").objects
    conversations.filter(pk__in=lines.values("conversation")).update(has_off_record=True)


class Migration(migrations.Migration):
    dependencies = [
        ("conversations", "0002_fiction_and_confidence"),
    ]

    operations = [
        migrations.AddField(
            model_name="conversation",
            name="has_off_record",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="lineindex",
            name="terms",
            field=models.BinaryField(default=b""),
        ),
        migrations.AddField(
            model_name="lineindex",
            name="terms_by",
            field=models.CharField(db_default="", default="", max_length=8),
        ),
        migrations.AddField(
            model_name="message",
            name="fiction",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="session",
            name="awaited_request",
            field=models.CharField(blank=True, max_length=8),
        ),
        migrations.AddField(
            model_name="session",
            name="fiction",
            field=models.BooleanField(null=True),
        ),
        migrations.RunPython(note_lines_off_the_record, migrations.RunPython.noop),
    ]
