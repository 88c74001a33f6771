import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models
from django.db.migrations.state import StateApps


def note_imported_observations(apps: StateApps, _editor: object) -> None:
    line = apps.get_model("conversations", "Message").objects.filter(pk=models.OuterRef("message"))
    observations = apps.get_model("memories", "Observation").objects
    observations.filter(message__imported=True).update(imported_at=line.values("received_at"))


class Migration(migrations.Migration):
    dependencies = [
        ("conversations", "0003_stories_and_stems"),
        ("memories", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="ChatRequest",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("remember", "Remember this"),
                            ("skip", "Don't remember this"),
                            ("forget", "Forget this"),
                            ("avoid", "Don't bring this up"),
                            ("secret", "In confidence"),
                        ],
                        max_length=8,
                    ),
                ),
                ("withdrawn", models.BooleanField(default=False)),
            ],
        ),
        migrations.AddField(
            model_name="memory",
            name="confirmed_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="memory",
            name="ends_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="memory",
            name="expires_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="memory",
            name="opened_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="memory",
            name="private",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="memory",
            name="reason",
            field=models.CharField(
                blank=True,
                choices=[
                    ("contradicted", "Replaced"),
                    ("ended", "Ended"),
                    ("expired", "Expired"),
                    ("forgotten", "Forgotten on request"),
                ],
                max_length=12,
            ),
        ),
        migrations.AddField(
            model_name="memory",
            name="revision",
            field=models.PositiveBigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="memory",
            name="starts_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="observation",
            name="imported_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="tombstone",
            name="keyed",
            field=models.BooleanField(default=False),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(fields=["person", "revision"], name="memory_by_revision"),
        ),
        migrations.AddField(
            model_name="chatrequest",
            name="memories",
            field=models.ManyToManyField(related_name="requests", to="memories.memory"),
        ),
        migrations.AddField(
            model_name="chatrequest",
            name="message",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="requests", to="conversations.message"
            ),
        ),
        migrations.AddField(
            model_name="chatrequest",
            name="person",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="chat_requests", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddConstraint(
            model_name="chatrequest",
            constraint=models.UniqueConstraint(fields=("message", "kind"), name="asked_once_a_message"),
        ),
        migrations.RunPython(note_imported_observations, migrations.RunPython.noop),
    ]
