import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Conversation",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("client_id", models.CharField(max_length=255)),
                ("title", models.CharField(blank=True, max_length=255)),
                ("cast_key", models.CharField(max_length=255)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("last_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Message",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveBigIntegerField()),
                ("client_id", models.CharField(max_length=255)),
                ("role", models.CharField(choices=[("user", "User"), ("companion", "Companion")], max_length=9)),
                (
                    "kind",
                    models.CharField(
                        choices=[("utterance", "Utterance"), ("action", "Action"), ("document", "Document")],
                        default="utterance",
                        max_length=9,
                    ),
                ),
                ("speaker", models.CharField(blank=True, max_length=100)),
                ("text", models.TextField()),
                ("metadata", models.JSONField(null=True)),
                ("at", models.DateTimeField()),
                ("received_at", models.DateTimeField()),
                ("imported", models.BooleanField(default=False)),
                ("off_record", models.BooleanField(default=False)),
                ("withheld", models.BooleanField(default=False)),
                ("to_index", models.BooleanField(default=True)),
                ("to_learn", models.BooleanField(default=False)),
                ("attempts", models.PositiveSmallIntegerField(default=0, verbose_name="attempts")),
                ("set_aside", models.BooleanField(default=False)),
                ("error", models.CharField(blank=True, max_length=100, verbose_name="error")),
            ],
        ),
        migrations.CreateModel(
            name="Companion",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("slug", models.SlugField(db_index=False, max_length=64, verbose_name="slug")),
                ("name", models.CharField(max_length=100, verbose_name="name")),
                (
                    "kind",
                    models.CharField(
                        choices=[("companion", "Companion"), ("agent", "Agent"), ("psychologist", "Psychologist")],
                        default="companion",
                        max_length=12,
                        verbose_name="kind",
                    ),
                ),
                ("persona", models.TextField(blank=True, verbose_name="persona")),
                ("retired", models.BooleanField(default=False, verbose_name="retired")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "organization",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="companions",
                        to="accounts.organization",
                        verbose_name="organization",
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="own_companions",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name": "companion",
                "verbose_name_plural": "companions",
            },
        ),
        migrations.CreateModel(
            name="Summary",
            fields=[
                (
                    "conversation",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="summary",
                        serialize=False,
                        to="conversations.conversation",
                    ),
                ),
                ("picks", models.JSONField(default=list)),
                ("prose", models.TextField(blank=True)),
                ("prose_lines", models.JSONField(default=list)),
                ("to_write", models.BooleanField(default=False)),
            ],
        ),
        migrations.AddField(
            model_name="conversation",
            name="cast",
            field=models.ManyToManyField(related_name="conversations", to="conversations.companion"),
        ),
        migrations.AddField(
            model_name="conversation",
            name="person",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="conversations",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.CreateModel(
            name="LineIndex",
            fields=[
                (
                    "message",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="index",
                        serialize=False,
                        to="conversations.message",
                    ),
                ),
                ("revision", models.PositiveBigIntegerField()),
                ("encoder", models.CharField(blank=True, max_length=255)),
                ("vectors", models.BinaryField(default=b"")),
                ("spoken", models.JSONField(default=list)),
            ],
        ),
        migrations.AddField(
            model_name="message",
            name="companion",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="conversations.companion"
            ),
        ),
        migrations.AddField(
            model_name="message",
            name="conversation",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="messages",
                to="conversations.conversation",
            ),
        ),
        migrations.AddField(
            model_name="message",
            name="person",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="messages",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.CreateModel(
            name="Session",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uid", models.UUIDField(default=uuid.uuid4)),
                ("client_id", models.CharField(blank=True, max_length=255)),
                ("started_at", models.DateTimeField()),
                ("ended_at", models.DateTimeField()),
                ("to_digest", models.BooleanField(default=True)),
                ("digested", models.PositiveBigIntegerField(default=0)),
                (
                    "conversation",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sessions",
                        to="conversations.conversation",
                    ),
                ),
                (
                    "person",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sessions",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="message",
            name="session",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="messages", to="conversations.session"
            ),
        ),
        migrations.CreateModel(
            name="Topic",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("phrase", models.CharField(max_length=200)),
                ("at", models.DateTimeField()),
                ("off_record", models.BooleanField(default=False)),
                ("pinned", models.BooleanField(default=False)),
                ("done", models.BooleanField(default=False)),
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="topics",
                        to="conversations.conversation",
                    ),
                ),
                (
                    "message",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="topic", to="conversations.message"
                    ),
                ),
                (
                    "person",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="topics",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="companion",
            constraint=models.UniqueConstraint(
                condition=models.Q(("owner__isnull", True)),
                fields=("organization", "slug"),
                name="companion_slug_unique",
            ),
        ),
        migrations.AddConstraint(
            model_name="companion",
            constraint=models.UniqueConstraint(fields=("owner", "slug"), name="own_companion_slug_unique"),
        ),
        migrations.AddConstraint(
            model_name="companion",
            constraint=models.CheckConstraint(
                condition=models.Q(("kind__in", ["companion", "agent", "psychologist"])), name="companion_kind_known"
            ),
        ),
        migrations.AddConstraint(
            model_name="companion",
            constraint=models.CheckConstraint(
                condition=models.Q(("owner__isnull", True), ("kind", "companion"), _connector="OR"),
                name="own_companion_is_a_companion",
            ),
        ),
        migrations.AddField(
            model_name="summary",
            name="person",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="summaries", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(fields=["person", "cast_key"], name="conversation_by_cast"),
        ),
        migrations.AddConstraint(
            model_name="conversation",
            constraint=models.UniqueConstraint(fields=("person", "client_id"), name="conversation_id_unique"),
        ),
        migrations.AddField(
            model_name="lineindex",
            name="person",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddIndex(
            model_name="session",
            index=models.Index(fields=["conversation", "ended_at"], name="session_by_end"),
        ),
        migrations.AddIndex(
            model_name="session",
            index=models.Index(condition=models.Q(("to_digest", True)), fields=["person"], name="session_to_digest"),
        ),
        migrations.AddConstraint(
            model_name="session",
            constraint=models.UniqueConstraint(
                condition=models.Q(("client_id", ""), _negated=True),
                fields=("conversation", "client_id"),
                name="session_id_unique",
            ),
        ),
        migrations.AddConstraint(
            model_name="session",
            constraint=models.CheckConstraint(
                condition=models.Q(("ended_at__gte", models.F("started_at"))), name="session_runs_forward"
            ),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(fields=["conversation", "at", "number"], name="message_in_conversation"),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(fields=["person", "at"], name="message_by_time"),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(
                condition=models.Q(("to_index", True)), fields=["person", "imported", "number"], name="message_to_index"
            ),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(
                condition=models.Q(("to_learn", True)), fields=["person", "imported", "number"], name="message_to_learn"
            ),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(condition=models.Q(("set_aside", True)), fields=["person"], name="message_set_aside"),
        ),
        migrations.AddConstraint(
            model_name="message",
            constraint=models.UniqueConstraint(fields=("person", "client_id"), name="message_id_unique"),
        ),
        migrations.AddConstraint(
            model_name="message",
            constraint=models.UniqueConstraint(fields=("person", "number"), name="message_number_unique"),
        ),
        migrations.AddConstraint(
            model_name="message",
            constraint=models.CheckConstraint(
                condition=models.Q(("role__in", ["user", "companion"])), name="message_role_known"
            ),
        ),
        migrations.AddConstraint(
            model_name="message",
            constraint=models.CheckConstraint(
                condition=models.Q(("kind__in", ["utterance", "action", "document"])), name="message_kind_known"
            ),
        ),
        migrations.AddConstraint(
            model_name="message",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("to_learn", False),
                    models.Q(("kind", "utterance"), ("off_record", False), ("role", "user"), ("withheld", False)),
                    _connector="OR",
                ),
                name="only_own_utterances_are_learnt",
            ),
        ),
        migrations.AddIndex(
            model_name="topic",
            index=models.Index(fields=["person", "-pinned", "-at"], name="topic_pinned_then_latest"),
        ),
        migrations.AddIndex(
            model_name="lineindex",
            index=models.Index(fields=["person", "revision"], name="line_index_by_revision"),
        ),
    ]
