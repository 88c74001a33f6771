import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("conversations", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Memory",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uid", models.UUIDField(default=uuid.uuid4)),
                ("text", models.TextField()),
                (
                    "category",
                    models.CharField(
                        choices=[
                            ("identity", "Identity"),
                            ("preference", "Preference"),
                            ("project", "Project"),
                            ("constraint", "Constraint"),
                            ("style", "Style"),
                            ("relationship", "Relationship"),
                            ("sensitive", "Sensitive"),
                            ("other", "Other"),
                        ],
                        max_length=12,
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[("current", "Current"), ("replaced", "Replaced")], default="current", max_length=8
                    ),
                ),
                (
                    "note",
                    models.CharField(
                        blank=True,
                        choices=[("goal", "Goal"), ("exercise", "Exercise"), ("helps", "What helps")],
                        max_length=8,
                    ),
                ),
                ("frame", models.JSONField()),
                ("vector", models.BinaryField(default=b"")),
                ("encoder", models.CharField(blank=True, max_length=255)),
                ("metadata", models.JSONField(null=True)),
                ("said_at", models.DateTimeField()),
                ("contradicted_at", models.DateTimeField(null=True)),
                ("to_review", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("coexists_with", models.ManyToManyField(to="memories.memory")),
                (
                    "person",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memories",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "replaced_by",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="memories.memory"
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "memories",
            },
        ),
        migrations.CreateModel(
            name="Observation",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("session", models.UUIDField(null=True)),
                ("cast_key", models.CharField(blank=True, max_length=255)),
                ("message_number", models.PositiveBigIntegerField(null=True)),
                ("text", models.TextField()),
                ("origin", models.CharField(blank=True, max_length=255)),
                ("said_at", models.DateTimeField()),
                ("superseded", models.BooleanField(default=False)),
                (
                    "companion",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="observations",
                        to="conversations.companion",
                    ),
                ),
                (
                    "memory",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="observations", to="memories.memory"
                    ),
                ),
                (
                    "message",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="observations",
                        to="conversations.message",
                    ),
                ),
                (
                    "person",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="observations",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Tombstone",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("telltales", models.JSONField(default=list)),
                ("claim", models.JSONField(default=dict)),
                ("signs", models.BinaryField(default=b"")),
                ("everything", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "person",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tombstones",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(condition=models.Q(("to_review", True)), fields=["person"], name="memory_to_review"),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=models.UniqueConstraint(fields=("person", "uid"), name="memory_uid_unique"),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    (
                        "category__in",
                        [
                            "identity",
                            "preference",
                            "project",
                            "constraint",
                            "style",
                            "relationship",
                            "sensitive",
                            "other",
                        ],
                    )
                ),
                name="memory_category_known",
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=models.CheckConstraint(
                condition=models.Q(("status__in", ["current", "replaced"])), name="memory_status_known"
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("note", ""),
                    models.Q(
                        ("category", "sensitive"), ("note__in", ["goal", "exercise", "helps"]), ("to_review", False)
                    ),
                    _connector="OR",
                ),
                name="notes_stay_out_of_passes",
            ),
        ),
        migrations.AddConstraint(
            model_name="observation",
            constraint=models.UniqueConstraint(
                fields=("memory", "companion", "message_number"), name="heard_once_a_message"
            ),
        ),
        migrations.AddConstraint(
            model_name="observation",
            constraint=models.UniqueConstraint(
                condition=models.Q(("origin", ""), _negated=True), fields=("person", "origin"), name="origin_unique"
            ),
        ),
        migrations.AddConstraint(
            model_name="observation",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("session__isnull", True),
                    models.Q(("companion__isnull", False), ("message_number__isnull", False)),
                    _connector="OR",
                ),
                name="evidence_has_a_witness",
            ),
        ),
    ]
