import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

CASCADE = django.db.models.deletion.CASCADE


class Migration(migrations.Migration):
    dependencies = [("proxy", "0001_initial")]

    operations = [
        migrations.RemoveIndex("turn", "turn_by_words"),
        migrations.RenameField("turn", "words", "digest"),
        migrations.RenameField("turn", "before", "digest_before"),
        migrations.AddField("turn", "note_digests", models.JSONField(null=True)),
        migrations.AddField("turn", "copied", models.BooleanField(default=False)),
        migrations.AddField("turn", "was_off_record", models.BooleanField(default=False)),
        migrations.AddIndex("turn", models.Index(fields=["person", "digest"], name="turn_by_digest")),
        migrations.CreateModel(
            name="Doubt",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "cause",
                    models.CharField(
                        choices=[
                            ("joined", "Joined"),
                            ("one_message", "One Message"),
                            ("wrapped", "Wrapped"),
                            ("quoted", "Quoted"),
                        ],
                        max_length=12,
                    ),
                ),
                ("at", models.DateTimeField()),
                ("person", models.ForeignKey(settings.AUTH_USER_MODEL, CASCADE, related_name="doubts", db_index=False)),
            ],
            options={"constraints": [models.UniqueConstraint(fields=("person", "cause"), name="one_doubt_a_cause")]},
        ),
        migrations.CreateModel(
            name="StoredResponse",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uid", models.CharField(max_length=64, unique=True)),
                ("chat_id", models.CharField(blank=True, max_length=255)),
                ("messages", models.TextField()),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("person", models.ForeignKey(settings.AUTH_USER_MODEL, CASCADE, related_name="stored_responses")),
                ("companion", models.ForeignKey("conversations.companion", CASCADE, related_name="+")),
                ("turn", models.ForeignKey("proxy.turn", CASCADE, null=True, related_name="+")),
                ("calls_for", models.ForeignKey("conversations.message", CASCADE, null=True, related_name="+")),
            ],
        ),
    ]
