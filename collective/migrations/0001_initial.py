import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import collective.search_keys


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
        ("memories", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="OrganizationRollup",
            fields=[
                (
                    "organization",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="rollup",
                        serialize=False,
                        to="accounts.organization",
                    ),
                ),
                ("people", models.IntegerField(default=0)),
                ("facts", models.IntegerField(default=0)),
                ("profiles", models.IntegerField(default=0)),
                ("last_pass_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Fact",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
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
                        verbose_name="category",
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[("active", "Active"), ("invalidated", "Invalidated")],
                        default="active",
                        max_length=11,
                        verbose_name="status",
                    ),
                ),
                (
                    "reason",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("contradicted", "Contradicted by something said later"),
                            ("erased", "Erased by the person"),
                            ("no_evidence", "Its evidence was deleted"),
                            ("not_promotable", "Its category is no longer promotable"),
                        ],
                        max_length=14,
                        verbose_name="reason",
                    ),
                ),
                ("confidence", models.FloatField()),
                ("evidence", models.JSONField(default=list)),
                ("sessions", models.PositiveIntegerField(verbose_name="sessions")),
                ("first_confirmed", models.DateTimeField(verbose_name="first confirmed")),
                ("last_confirmed", models.DateTimeField(verbose_name="last confirmed")),
                ("promoted_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="promoted")),
                ("invalidated_at", models.DateTimeField(null=True, verbose_name="invalidated")),
                (
                    "memory",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="facts",
                        to="memories.memory",
                    ),
                ),
                (
                    "person",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="facts", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
            options={
                "verbose_name": "fact",
                "verbose_name_plural": "facts",
            },
        ),
        migrations.CreateModel(
            name="PersonRollup",
            fields=[
                (
                    "person",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="rollup",
                        serialize=False,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("user_id", models.CharField(max_length=255)),
                ("agent_ids", models.JSONField(default=list)),
                ("folded_id", models.TextField(default="")),
                ("keys", models.JSONField(default=dict)),
                ("has_memory", models.BooleanField(default=False)),
                ("facts", models.PositiveIntegerField(default=0)),
                ("profile_version", models.PositiveIntegerField(default=0)),
                ("last_pass_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("failing", models.CharField(blank=True, max_length=100)),
                ("deep_due", models.BooleanField(default=False)),
                (
                    "organization",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="accounts.organization",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Profile",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("version", models.PositiveIntegerField()),
                ("fact_ids", models.JSONField(default=list)),
                ("prose", models.TextField(blank=True)),
                ("to_write", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "person",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="profiles",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="TraceEntry",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "event",
                    models.CharField(
                        choices=[
                            ("promoted", "Promoted"),
                            ("reinforced", "Reinforced"),
                            ("invalidated", "Invalidated"),
                            ("discrepancy", "Discrepancy"),
                            ("profile_regenerated", "Profile regenerated"),
                            ("pass_completed", "Pass completed"),
                        ],
                        max_length=20,
                        verbose_name="event",
                    ),
                ),
                ("details", models.JSONField(default=dict)),
                ("at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="when")),
                (
                    "fact",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="trace",
                        to="collective.fact",
                    ),
                ),
                (
                    "organization",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="trace",
                        to="accounts.organization",
                    ),
                ),
                (
                    "person",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="trace",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name": "trace entry",
                "verbose_name_plural": "trace",
            },
        ),
        migrations.CreateModel(
            name="Pass",
            fields=[],
            options={
                "verbose_name": "pass",
                "verbose_name_plural": "passes",
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("collective.traceentry",),
        ),
        migrations.CreateModel(
            name="DailyCount",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("day", models.DateField()),
                (
                    "event",
                    models.CharField(
                        choices=[
                            ("promoted", "Promoted"),
                            ("reinforced", "Reinforced"),
                            ("invalidated", "Invalidated"),
                            ("discrepancy", "Discrepancy"),
                            ("profile_regenerated", "Profile regenerated"),
                            ("pass_completed", "Pass completed"),
                        ],
                        max_length=20,
                    ),
                ),
                ("count", models.IntegerField(default=0)),
                (
                    "organization",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="accounts.organization",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("organization", "day", "event"), name="daily_count_unique")
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="fact",
            constraint=models.UniqueConstraint(
                condition=models.Q(("status", "active")), fields=("memory",), name="one_active_fact_a_memory"
            ),
        ),
        migrations.AddConstraint(
            model_name="fact",
            constraint=models.CheckConstraint(
                condition=models.Q(("confidence__range", (0, 1))), name="confidence_is_a_share"
            ),
        ),
        migrations.AddConstraint(
            model_name="fact",
            constraint=models.CheckConstraint(
                condition=models.Q(("category", "sensitive"), _negated=True), name="sensitive_never_rises"
            ),
        ),
        migrations.AddConstraint(
            model_name="fact",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("invalidated_at__isnull", True), ("reason", ""), ("status", "active")),
                    models.Q(
                        ("invalidated_at__isnull", False),
                        ("status", "invalidated"),
                        models.Q(("reason", ""), _negated=True),
                    ),
                    _connector="OR",
                ),
                name="invalidated_says_why_and_when",
            ),
        ),
        migrations.AddIndex(
            model_name="personrollup",
            index=models.Index(fields=["organization", "user_id"], name="rollup_by_user_id"),
        ),
        migrations.AddIndex(
            model_name="personrollup",
            index=models.Index(fields=["organization", "facts", "person"], name="rollup_by_facts"),
        ),
        migrations.AddIndex(
            model_name="personrollup",
            index=models.Index(fields=["organization", "last_pass_at", "person"], name="rollup_by_last_pass"),
        ),
        migrations.AddIndex(
            model_name="personrollup",
            index=models.Index(condition=models.Q(("deep_due", True)), fields=["person"], name="rollup_deep_due"),
        ),
        migrations.AddIndex(
            model_name="personrollup",
            index=models.Index(
                condition=models.Q(("failing", ""), _negated=True), fields=["organization"], name="rollup_failing"
            ),
        ),
        migrations.AddIndex(
            model_name="personrollup",
            index=collective.search_keys.KeysIndex(fields=["keys"], name="rollup_by_keys"),
        ),
        migrations.AddConstraint(
            model_name="profile",
            constraint=models.UniqueConstraint(fields=("person", "version"), name="profile_version_unique"),
        ),
        migrations.AddIndex(
            model_name="traceentry",
            index=models.Index(fields=["organization", "-at", "-id"], name="trace_of_organization"),
        ),
        migrations.AddIndex(
            model_name="traceentry",
            index=models.Index(fields=["organization", "event", "-at", "-id"], name="trace_by_event"),
        ),
        migrations.AddIndex(
            model_name="traceentry",
            index=models.Index(fields=["person", "-at", "-id"], name="trace_of_person"),
        ),
        migrations.AddConstraint(
            model_name="traceentry",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(
                        ("event__in", ["promoted", "reinforced", "invalidated", "discrepancy"]), ("fact__isnull", False)
                    ),
                    models.Q(("event__in", ["profile_regenerated", "pass_completed"]), ("fact__isnull", True)),
                    _connector="OR",
                ),
                name="trace_event_known",
            ),
        ),
    ]
