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
            name="Signal",
            fields=[
                ("name", models.CharField(max_length=32, primary_key=True, serialize=False)),
                ("at", models.DateTimeField()),
                ("detail", models.CharField(blank=True, max_length=255)),
            ],
        ),
        migrations.CreateModel(
            name="FailedLine",
            fields=[],
            options={
                "verbose_name": "failed line",
                "verbose_name_plural": "failed lines",
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("conversations.message",),
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="due")),
                ("background", models.BooleanField(default=False)),
                ("asked", models.PositiveBigIntegerField(default=1)),
                ("served", models.PositiveBigIntegerField(default=0)),
                ("deep_asked", models.PositiveBigIntegerField(default=0)),
                ("lease", models.UUIDField(null=True)),
                ("lease_until", models.DateTimeField(null=True)),
                ("open_leases", models.PositiveIntegerField(default=0)),
                ("failures", models.PositiveIntegerField(default=0, verbose_name="failures")),
                ("error", models.CharField(blank=True, max_length=100, verbose_name="error")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "person",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="job", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="FailingJob",
            fields=[],
            options={
                "verbose_name": "failing job",
                "verbose_name_plural": "failing jobs",
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("work.job",),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["background", "due_at"], name="job_next"),
        ),
    ]
